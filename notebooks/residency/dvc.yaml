vars:
  - ../../params.yaml
  - models: {} # params.yaml need have none
  - fingerprints: data/processed/fingerprints
  - data: data/processed/residency

stages:
  build:
    wdir: ../..
    cmd: workbench run notebooks/residency/1_build.ipynb results/residency/notebooks/1_build.ipynb
    deps:
      - notebooks/residency/1_build.ipynb
      - ${fingerprints}/notebooks/residency/1_build
      - ${fingerprints}/residency/design
    outs:
      - ${data}/design: {cache: false}
      - ${data}/prompts.parquet: {cache: false}
      - results/residency/design: {cache: false}
      - results/residency/notebooks/1_build.ipynb: {cache: false}

  query:
    foreach: ${models}
    do:
      wdir: ../..
      cmd: workbench query residency ${key}
      deps:
        - notebooks/query.ipynb
        - ${fingerprints}/notebooks/query
        - ${fingerprints}/models/${key}
        - ${data}/prompts.parquet
      outs:
        - ${data}/replies/${key}.parquet: {cache: false}

  analyze:
    wdir: ../..
    cmd:
      - workbench run notebooks/residency/3_analyze.ipynb results/residency/notebooks/3_analyze.ipynb
      - workbench run notebooks/residency/3_second_looks.ipynb results/residency/notebooks/3_second_looks.ipynb
    deps:
      - notebooks/residency/3_analyze.ipynb
      - notebooks/residency/3_second_looks.ipynb
      - ${fingerprints}/notebooks/residency/3_analyze
      - ${fingerprints}/notebooks/residency/3_second_looks
      - ${fingerprints}/residency/analysis
      - ${fingerprints}/models
      - ${data}/design
      - ${data}/replies
    outs:
      - ${data}/tables: {cache: false}
      - results/residency/tables: {cache: false}
      - results/residency/notebooks/3_analyze.ipynb: {cache: false}
      - results/residency/notebooks/3_second_looks.ipynb: {cache: false}

  figures:
    wdir: ../..
    cmd: workbench run notebooks/residency/4_figures.ipynb results/residency/notebooks/4_figures.ipynb
    deps:
      - notebooks/residency/4_figures.ipynb
      - ${fingerprints}/notebooks/residency/4_figures
      - ${fingerprints}/residency/analysis
      - ${data}/design
      - ${data}/tables
    outs:
      - results/residency/figures: {cache: false}
      - results/residency/report.json: {cache: false}
      - results/residency/notebooks/4_figures.ipynb: {cache: false}
    metrics:
      - results/residency/metrics.json: {cache: false}
