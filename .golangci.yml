version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, unconvert]
  settings:
    staticcheck:
      dot-import-whitelist:
        - github.com/lockstep/lockstep/internal/testsupport/testdev
        - github.com/lockstep/lockstep/kmath/internal/exact
  exclusions:
    presets: [std-error-handling]
    rules:
      # unused cannot see calls through a generic interface with unexported methods.
      - path: (^|/)ranges/(view|views|indexed)\.go
        linters: [unused]
      # There a conversion to a value's own type keeps Go from fusing.
      - path: (^|/)kmath/
        linters: [unconvert]
formatters:
  enable: [gofmt]
