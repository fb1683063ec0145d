site_name: fastvec
site_description: "Text to vectors, fast: word2vec, counts and exact cosine search"

theme:
  name: material
  font: false  # The theme would load its fonts from Google.
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

nav:
  - Home: README.md
  - Tutorial: tutorial.md
  - Recipes:
      - recipes/neighbours.md
      - recipes/classifier.md
      - recipes/items-and-graphs.md
      - recipes/search.md
      - recipes/corpus-questions.md
  - Guides:
      - text.md
      - tables.md
      - languages.md
      - training.md
      - subwords.md
      - documents.md
      - language-models.md
      - scale.md
      - gensim.md
      - scikit-learn.md
  - API reference:
      - Overview: reference/README.md
      - reference/text.md
      - reference/counts.md
      - reference/models.md
      - reference/language-models.md
      - reference/vectors.md
      - reference/search.md
      - reference/scikit-learn.md
      - reference/runtime.md
  - More reference:
      - commands.md
      - formats.md
      - runtime.md
      - benchmarks.md
      - architecture.md

# With --strict, each of these fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

watch: [src]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            allow_inspection: false  # Everything is read from the source, so the kernels need not be built.
            docstring_style: numpy
            docstring_section_style: list
            # Each directive lists the members to show, which keeps a class's internal ones out.
            # Those with a list also set inherited_members. Set here, it would show all that the others inherit.
            members: false
            merge_init_into_class: true
            separate_signature: true
            line_length: 88
            show_bases: false
            show_source: false
            show_root_heading: true
            show_symbol_type_toc: true
