# The stages of every study under `experiments` in params.yaml.
vars:
  - ../../params.yaml
  - fingerprints: data/processed/fingerprints
  - models: {} # params.yaml need have none
  - experiments: {triage: {}, robustness: {}, reports: {}} # these may have blocks of their own

stages:
  build:
    foreach: ${experiments}
    do:
      wdir: ../..
      cmd: workbench run notebooks/experiment/1_build.ipynb results/${key}/notebooks/1_build.ipynb study_name=${key}
      deps:
        - notebooks/experiment/1_build.ipynb
        - ${fingerprints}/notebooks/experiment/1_build
        - ${fingerprints}/${key}/design
      outs:
        - data/processed/${key}/design: {cache: false}
        - data/processed/${key}/prompts.parquet: {cache: false}
        - data/processed/${key}/follow_ups.parquet: {cache: false}
        - data/processed/${key}/replies/_elsewhere.parquet: {cache: false}
        - results/${key}/design: {cache: false}
        - results/${key}/notebooks/1_build.ipynb: {cache: false}

  query:
    matrix:
      study: ${experiments}
      model: ${models}
    wdir: ../..
    cmd: workbench query ${item.study} ${item.model}
    deps:
      - notebooks/query.ipynb
      - ${fingerprints}/notebooks/query
      - ${fingerprints}/models/${item.model}
      - data/processed/${item.study}/prompts.parquet
      - data/processed/${item.study}/follow_ups.parquet
    outs:
      - data/processed/${item.study}/replies/${item.model}.parquet: {cache: false}

  read:
    foreach: ${experiments}
    do:
      wdir: ../..
      cmd: workbench run notebooks/experiment/2_read.ipynb results/${key}/notebooks/2_read.ipynb study_name=${key}
      deps:
        - notebooks/experiment/2_read.ipynb
        - ${fingerprints}/notebooks/experiment/2_read
        - ${fingerprints}/${key}/reading
        - ${fingerprints}/models
        - data/processed/${key}/design
        - data/processed/${key}/replies
      outs:
        - data/processed/${key}/answers: {cache: false}
        - data/processed/${key}/helper_replies: {cache: false}
        - results/${key}/notebooks/2_read.ipynb: {cache: false}

  analyze:
    foreach: ${experiments}
    do:
      wdir: ../..
      cmd: workbench run notebooks/experiment/3_analyze.ipynb results/${key}/notebooks/3_analyze.ipynb study_name=${key}
      deps:
        - notebooks/experiment/3_analyze.ipynb
        - ${fingerprints}/notebooks/experiment/3_analyze
        - ${fingerprints}/${key}/analysis
        - data/processed/${key}/design
        - data/processed/${key}/answers
      outs:
        - data/processed/${key}/tables: {cache: false}
        - results/${key}/tables: {cache: false}
        - results/${key}/notebooks/3_analyze.ipynb: {cache: false}

  second_looks:
    foreach: ${experiments}
    do:
      wdir: ../..
      cmd: workbench run notebooks/experiment/3_second_looks.ipynb results/${key}/notebooks/3_second_looks.ipynb study_name=${key}
      deps:
        - notebooks/experiment/3_second_looks.ipynb
        - ${fingerprints}/notebooks/experiment/3_second_looks
        - ${fingerprints}/${key}/analysis
        - data/processed/${key}/design
        - data/processed/${key}/answers
        - data/processed/${key}/tables/references.parquet
      outs:
        - data/processed/${key}/second_looks: {cache: false}
        - results/${key}/second_looks: {cache: false}
        - results/${key}/notebooks/3_second_looks.ipynb: {cache: false}

  figures:
    foreach: ${experiments}
    do:
      wdir: ../..
      cmd: workbench run notebooks/experiment/4_figures.ipynb results/${key}/notebooks/4_figures.ipynb study_name=${key}
      deps:
        - notebooks/experiment/4_figures.ipynb
        - ${fingerprints}/notebooks/experiment/4_figures
        - ${fingerprints}/${key}/analysis
        - data/processed/${key}/design
        - data/processed/${key}/tables
        - data/processed/${key}/second_looks
      outs:
        - results/${key}/figures: {cache: false}
        - results/${key}/report.json: {cache: false}
        - results/${key}/notebooks/4_figures.ipynb: {cache: false}
      metrics:
        - results/${key}/metrics.json: {cache: false}
