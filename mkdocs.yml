site_name: linlearn
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the web
use_directory_urls: false  # so that the links work in a folder, with no server
extra_css: [site.css]
hooks: [course/mathml.py]
markdown_extensions:
  - pymdownx.arithmatex:
      generic: true
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            members_order: source
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - The course:
      - lessons/1-pictures.md
      - lessons/2-scorer.md
      - lessons/3-perceptron.md
      - lessons/4-no-line.md
      - lessons/5-least-squares.md
      - lessons/6-gradient-descent.md
      - lessons/7-features.md
      - lessons/8-probabilities.md
      - lessons/9-softmax-and-svm.md
      - lessons/10-overfitting.md
      - lessons/11-lasso.md
      - lessons/12-how-sure.md
      - lessons/13-own-loss.md
  - The manual:
      - models.md
      - losses.md
      - penalties.md
      - inference.md
      - data.md
      - features.md
      - plots.md
      - playground.md
      - homework.md
      - saving.md
      - coming-from.md
      - api.md
      - performance.md
      - accuracy.md
      - architecture.md
