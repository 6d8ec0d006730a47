site_name: compute-api
site_dir: build/site
strict: true
use_directory_urls: false  # So that the pages open from a folder, without a server.
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/site_hooks.py]
theme:
  name: readthedocs
  highlightjs: false  # It would come from another host.
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: index.md
  - Using it:
      - installing.md
      - building.md
      - running.md
      - seeing.md
      - config.md
      - examples.md
  - From a framework:
      - frameworks.md
      - jax.md
      - pytorch.md
      - stablehlo.md
      - op-names.md
  - Running at scale:
      - named-axes.md
      - production.md
      - devices.md
  - Semantics and accuracy:
      - semantics.md
      - ops.md
      - capabilities.md
      - xla-faults.md
  - Speed:
      - performance.md
      - tuning.md
  - Extending it:
      - writing-a-backend.md
      - conformance.md
      - fuzzing.md
      - architecture.md
