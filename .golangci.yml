version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, unconvert]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/lockstep/lockstep/internal/testdev]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
