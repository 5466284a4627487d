version: "2"

run:
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting

  exclusions:
    presets: [std-error-handling]

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # A package imports only those before it in this order, and internal helpers:
    #   asm, kernels, blas, lbfgs, match, match/gallery, model, model/linear,
    #   model/fit, model/sme and model/dcan, dataset, face, the root, cmd/crossview
    # Tests may reach further. A trailing $ matches one package, not those under it.
    depguard:
      rules:
        asm:
          list-mode: lax
          files: ["${config-path}/asm/**", "!$test"]
          deny: &order
            - pkg: github.com/crossview-ml/crossview
              desc: it comes later in the import order
          allow: [&internal github.com/crossview-ml/crossview/internal]
        kernels:
          list-mode: lax
          files: ["${config-path}/kernels/**", "!$test"]
          deny: *order
          allow: [*internal, &asm github.com/crossview-ml/crossview/asm]
        blas:
          list-mode: lax
          files: ["${config-path}/blas/**", "!$test"]
          deny: *order
          allow: [*internal, *asm, &kernels github.com/crossview-ml/crossview/kernels]
        lbfgs:
          list-mode: lax
          files: ["${config-path}/lbfgs/**", "!$test"]
          deny: *order
          allow: [*internal, *asm, *kernels, &blas github.com/crossview-ml/crossview/blas]
        match:
          list-mode: lax
          files: ["${config-path}/match/*.go", "!$test"]
          deny: *order
          allow: [*internal, *asm, *kernels, *blas, &lbfgs github.com/crossview-ml/crossview/lbfgs]
        gallery:
          list-mode: lax
          files: ["${config-path}/match/gallery/**", "!$test"]
          deny: *order
          allow: [*internal, *asm, *kernels, *blas, *lbfgs, &match github.com/crossview-ml/crossview/match$]
        model:
          list-mode: lax
          files: ["${config-path}/model/*.go", "!$test"]
          deny: *order
          allow: [*internal, *asm, *kernels, *blas, *lbfgs, *match, &gallery github.com/crossview-ml/crossview/match/gallery]
        linear:
          list-mode: lax
          files: ["${config-path}/model/linear/**", "!$test"]
          deny: *order
          allow: [*internal, *asm, *kernels, *blas, *lbfgs, *match, *gallery, &model github.com/crossview-ml/crossview/model$]
        fit:
          list-mode: lax
          files: ["${config-path}/model/fit/**", "!$test"]
          deny: *order
          allow: [*internal, *asm, *kernels, *blas, *lbfgs, *match, *gallery, *model, &linear github.com/crossview-ml/crossview/model/linear]
        trainers:
          list-mode: lax
          files: ["${config-path}/model/sme/**", "${config-path}/model/dcan/**", "!$test"]
          deny: *order
          allow: [*internal, *asm, *kernels, *blas, *lbfgs, *match, *gallery, *model, *linear, &fit github.com/crossview-ml/crossview/model/fit]
        dataset:
          list-mode: lax
          files: ["${config-path}/dataset/**", "!$test"]
          deny: *order
          allow: [*internal, *asm, *kernels, *blas, *lbfgs, *match, *gallery, *model, *linear, *fit, &sme github.com/crossview-ml/crossview/model/sme, &dcan github.com/crossview-ml/crossview/model/dcan, &dataset github.com/crossview-ml/crossview/dataset]
        face:
          list-mode: lax
          files: ["${config-path}/face/**", "!$test"]
          deny: *order
          allow: [*internal, *asm, *kernels, *blas, *lbfgs, *match, *gallery, *model, *linear, *fit, *sme, *dcan, *dataset, &face github.com/crossview-ml/crossview/face]

        # Heavy dependencies stay in the one package that needs each, so that a
        # program that imports the root package links none of them.
        heavy-libraries:
          list-mode: lax
          files:
            - $all
            - "!$test"
            - "!${config-path}/cmd/**"
            - "!${config-path}/dataset/parquet/**"
            - "!${config-path}/face/onnx/**"
            - "!${config-path}/internal/report/**"
          deny:
            - pkg: github.com/spf13/
              desc: flags belong to the command
            - pkg: github.com/parquet-go/
              desc: Parquet belongs to dataset/parquet
            - pkg: github.com/yalue/onnxruntime_go
              desc: ONNX Runtime belongs to face/onnx
            - pkg: gonum.org/v1/plot
              desc: plotting belongs to internal/report
            - pkg: github.com/crossview-ml/crossview/dataset/parquet
              desc: only the command links Parquet
            - pkg: github.com/crossview-ml/crossview/face/onnx
              desc: only the command links ONNX Runtime
            - pkg: github.com/crossview-ml/crossview/internal/report
              desc: only the command links plotting
