# The documentation site. `make docs` builds it; paths are relative to nbs/, which links to this file.
project:
  type: website
  render: ["**/*.ipynb", "!tests/"]

metadata-files: [nbdev.yml] # written by nbdev

website:
  page-navigation: true
  navbar:
    search: true
  sidebar:
    style: docked
    collapse-level: 2
    contents:
      - text: Start
        href: index.ipynb
      - section: Tutorials
        contents: tutorials/*.ipynb
      - section: Papers
        contents: papers/*.ipynb
      - section: Reference
        contents:
          - auto: "reference/*[0-7][0-9]_*.ipynb" # from 80 on, they are for developers
          - performance.ipynb
      - section: Internals
        contents:
          - reference/90_contributing.ipynb
          - reference/80_one_request.ipynb
          - 00_tokcounts.ipynb
          - { section: Base, contents: base/*.ipynb }
          - { section: Tokens, contents: tokens/*.ipynb }
          - { section: Tables, contents: tables/*.ipynb }
          - { section: Querying, contents: querying/*.ipynb }
          - { section: Servers, contents: querying/server/*.ipynb }
          - { section: Local models, contents: querying/local/*.ipynb }
          - { section: Probing, contents: probing/*.ipynb }
          - { section: Atlas, contents: atlas/*.ipynb }
          - { section: Checking tokenizers, contents: checking/*.ipynb }
          - { section: Arithmetic, contents: arithmetic/*.ipynb }
          - { section: "Arithmetic: asking", contents: arithmetic/asking/*.ipynb }
          - { section: "Arithmetic: reading", contents: arithmetic/reading/*.ipynb }
          - { section: "Arithmetic: errors", contents: arithmetic/errors/*.ipynb }
          - { section: "Arithmetic: display", contents: arithmetic/display/*.ipynb }
          - { section: Retrieval, contents: retrieval/*.ipynb }
          - { section: "Retrieval: generating", contents: retrieval/generating/*.ipynb }
          - { section: "Retrieval: scoring", contents: retrieval/scoring/*.ipynb }
          - { section: "Logs of other tools", contents: logs/*.ipynb }
          - { section: Any probe, contents: probes/*.ipynb }
          - { section: Diagnosis, contents: diagnosis/*.ipynb }
          - { section: Export, contents: export/*.ipynb }
          - { section: Command line, contents: cli/*.ipynb }

format:
  html:
    theme:
      light: [site/light.scss]
      dark: [site/dark.scss]
    respect-user-color-scheme: true
    highlight-style: a11y
    css: site/styles.css
    include-after-body: [site/search.html, site/tables.html]
    toc: true
    format-links: false
    html-math-method: mathml # the others come from a CDN
    html-table-processing: none # outputs stay as they were stored
    grid:
      body-width: 900px # lines of code have up to 100 characters

filters: [site/readme.lua]
