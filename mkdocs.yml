site_name: clrs-data
site_dir: build/site
strict: true
theme:
  name: readthedocs
  highlightjs: false # It would come from another host.
hooks: [docs/hooks.py]
exclude_docs: "*.py"
not_in_nav: examples/
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
extra_css: [tables.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            docstring_section_style: list
            merge_init_into_class: true
nav:
  - Start:
      - Tutorial: index.md
      - glossary.md
      - migrating.md
      - upgrading.md
  - Train:
      - training.md
      - configuration.md
      - models.md
      - scoring.md
      - suites.md
      - graphs.md
      - tracing.md
      - augmenting.md
      - text.md
      - tokens.md
      - harnesses.md
  - Store and inspect:
      - datasets.md
      - records.md
      - checking.md
      - pictures.md
  - Reference:
      - algorithms.md
      - oddities.md
      - api.md
      - performance.md
      - reproducibility.md
  - Extend:
      - extending.md
      - architecture.md
