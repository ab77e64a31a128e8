site_name: clrs-data
site_dir: build/site
strict: true
theme:
  name: material
  font: false # It would come from another host.
  palette: {primary: blue grey}
  features: [content.code.copy, navigation.footer, navigation.sections]
markdown_extensions:
  - pymdownx.highlight: {default_lang: pycon} # For the docstrings' examples.
  - pymdownx.superfences
  - toc: {permalink: true}
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  *.toml
not_in_nav: examples/
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 2
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            inherited_members: true
            docstring_section_style: list
            merge_init_into_class: true
nav: # hooks.py adds the API reference.
  - Home: index.md
  - Start:
      - Tutorial: tutorial.md
      - glossary.md
      - migrating.md
  - Train:
      - training.md
      - configuration.md
      - models.md
      - generalist.md
      - graphs.md
      - graph_libraries.md
      - tracing.md
      - graph_files.md
      - augmenting.md
  - Score and test:
      - scoring.md
      - suites.md
      - testing.md
      - checking.md
      - pictures.md
  - Language models:
      - text.md
      - rewards.md
      - tokens.md
      - harnesses.md
  - Store:
      - datasets.md
      - many_machines.md
      - records.md
  - Reference:
      - algorithms.md
      - oddities.md
      - performance.md
      - reproducibility.md
      - upgrading.md
  - Extend:
      - extending.md
      - architecture.md
