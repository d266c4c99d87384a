site_name: tempolearn
site_description: Experiments, statistics and networks for studying how temporal structure is learned
use_directory_urls: false  # so that site/index.html works without a server
strict: true
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/site_hooks.py]
watch: [src, README.md, CHANGELOG.md]
extra_css: [style.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the pages load nothing from other sites
  palette: {primary: blue grey, accent: teal}
  features: [navigation.tabs, navigation.footer,  search.highlight]

markdown_extensions:
  - tables
  - toc: {permalink: true, toc_depth: 2}
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            filters: ["!^_", "!^model_config$"]
            members_order: source
            merge_init_into_class: true
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            signature_crossrefs: true

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-to:
      - Designing a study:
          - Changing the design: recipes-design.md
          - Follow-up studies: extending.md
          - Sessions, groups and questionnaires: procedure.md
          - Stimuli and fonts: stimuli.md
          - Simulation and power: power.md
          - Writing a paradigm: writing-a-paradigm.md
      - Collecting data:
          - Installing: installing.md
          - Setting up a lab: lab-setup.md
          - Running participants: running.md
          - Guide for assistants: assistant-guide.md
          - Recording with an EyeLink: eyelink.md
          - Triggers for EEG and MEG: triggers.md
          - Running in a scanner: scanner.md
      - Managing data:
          - Editing and repairing files: editing-files.md
          - Merging, renaming and withdrawing: merging.md
          - Importing: importing.md
          - Exporting to BIDS: exporting.md
      - Analysing and modelling:
          - Analysing a study: analysing.md
          - Rating typed answers: ratings.md
          - Fitting learners: fitting.md
          - Gaze: gaze.md
          - Networks: modelling.md
  - Methods:
      - Designs: methods-design.md
      - Analyses: methods-analysis.md
      - Learners: methods-learners.md
      - Networks: methods-networks.md
      - Measured results:
          - What reproduces: reproduction.md
          - Fits of learners: learner-results.md
          - Performance: performance.md
  - Reference:
      - Glossary: glossary.md
      - Commands: commands.md
      - Settings: settings.md
      - Data format: data-format.md
      - Data dictionary: data-dictionary.md
      - Python API: api/index.md  # site_hooks.py adds a page per module
      - Architecture: architecture.md
      - Changelog: changelog.md
