version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, unconvert]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/lockstep/lockstep/internal/testdev]
  exclusions:
    presets: [std-error-handling]
    rules:
      # unused cannot see calls through a generic interface with unexported methods.
      - path: (^|/)ranges/(view|views|indexed)\.go
        linters: [unused]
formatters:
  enable: [gofmt]
