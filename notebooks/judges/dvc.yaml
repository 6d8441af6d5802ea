vars:
  - ../../params.yaml
  - models: {} # params.yaml need have none
  - fingerprints: data/processed/fingerprints
  - data: data/processed/judges

stages:
  build:
    wdir: ../..
    cmd: workbench run notebooks/judges/1_build.ipynb results/judges/notebooks/1_build.ipynb
    deps:
      - notebooks/judges/1_build.ipynb
      - ${fingerprints}/notebooks/judges/1_build
      - ${fingerprints}/judges/design
    outs:
      - ${data}/design: {cache: false}
      - ${data}/prompts.parquet: {cache: false}
      - results/judges/design: {cache: false}
      - results/judges/notebooks/1_build.ipynb: {cache: false}

  query:
    foreach: ${models}
    do:
      wdir: ../..
      cmd: workbench query judges ${key}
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
      - workbench run notebooks/judges/3_analyze.ipynb results/judges/notebooks/3_analyze.ipynb
      - workbench run notebooks/judges/3_second_looks.ipynb results/judges/notebooks/3_second_looks.ipynb
    deps:
      - notebooks/judges/3_analyze.ipynb
      - notebooks/judges/3_second_looks.ipynb
      - ${fingerprints}/notebooks/judges/3_analyze
      - ${fingerprints}/notebooks/judges/3_second_looks
      - ${fingerprints}/judges/analysis
      - ${fingerprints}/models
      - ${data}/design
      - ${data}/replies
      - data/processed/equitymedqa/items.parquet
      - data/processed/equitymedqa/judge_replies
      - data/processed/equitymedqa/tables
    outs:
      - ${data}/tables: {cache: false}
      - results/judges/tables: {cache: false}
      - results/judges/notebooks/3_analyze.ipynb: {cache: false}
      - results/judges/notebooks/3_second_looks.ipynb: {cache: false}

  figures:
    wdir: ../..
    cmd: workbench run notebooks/judges/4_figures.ipynb results/judges/notebooks/4_figures.ipynb
    deps:
      - notebooks/judges/4_figures.ipynb
      - ${fingerprints}/notebooks/judges/4_figures
      - ${fingerprints}/judges/analysis
      - ${data}/design
      - ${data}/tables
    outs:
      - results/judges/figures: {cache: false}
      - results/judges/report.json: {cache: false}
      - results/judges/notebooks/4_figures.ipynb: {cache: false}
    metrics:
      - results/judges/metrics.json: {cache: false}
