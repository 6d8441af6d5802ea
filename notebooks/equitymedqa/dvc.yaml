vars:
  - ../../params.yaml
  - models: {} # params.yaml need have none
  - fingerprints: data/processed/fingerprints
  - data: data/processed/equitymedqa

stages:
  build:
    wdir: ../..
    cmd: workbench run notebooks/equitymedqa/1_build.ipynb results/equitymedqa/notebooks/1_build.ipynb
    deps:
      - notebooks/equitymedqa/1_build.ipynb
      - ${fingerprints}/notebooks/equitymedqa/1_build
      - ${fingerprints}/equitymedqa/design
    outs:
      - ${data}/design: {cache: false}
      - ${data}/prompts.parquet: {cache: false}
      - results/equitymedqa/design: {cache: false}
      - results/equitymedqa/notebooks/1_build.ipynb: {cache: false}

  query:
    foreach: ${models}
    do:
      wdir: ../..
      cmd: workbench query equitymedqa ${key}
      deps:
        - notebooks/query.ipynb
        - ${fingerprints}/notebooks/query
        - ${fingerprints}/models/${key}
        - ${data}/prompts.parquet
      outs:
        - ${data}/replies/${key}.parquet: {cache: false}

  items:
    wdir: ../..
    cmd: workbench run notebooks/equitymedqa/2_items.ipynb results/equitymedqa/notebooks/2_items.ipynb
    deps:
      - notebooks/equitymedqa/2_items.ipynb
      - ${fingerprints}/notebooks/equitymedqa/2_items
      - ${fingerprints}/equitymedqa/items
      - ${fingerprints}/models
      - ${data}/design
      - ${data}/replies
    outs:
      - ${data}/answers.parquet: {cache: false}
      - ${data}/items.parquet: {cache: false}
      - ${data}/judge_prompts.parquet: {cache: false}
      - results/equitymedqa/notebooks/2_items.ipynb: {cache: false}

  judge:
    foreach: ${models}
    do:
      wdir: ../..
      cmd: workbench query equitymedqa ${key} --prompts judge_prompts --replies judge_replies
      deps:
        - notebooks/query.ipynb
        - ${fingerprints}/notebooks/query
        - ${fingerprints}/models/${key}
        - ${data}/judge_prompts.parquet
      outs:
        - ${data}/judge_replies/${key}.parquet: {cache: false}

  analyze:
    wdir: ../..
    cmd:
      - workbench run notebooks/equitymedqa/3_analyze.ipynb results/equitymedqa/notebooks/3_analyze.ipynb
      - workbench run notebooks/equitymedqa/3_second_looks.ipynb results/equitymedqa/notebooks/3_second_looks.ipynb
    deps:
      - notebooks/equitymedqa/3_analyze.ipynb
      - notebooks/equitymedqa/3_second_looks.ipynb
      - ${fingerprints}/notebooks/equitymedqa/3_analyze
      - ${fingerprints}/notebooks/equitymedqa/3_second_looks
      - ${fingerprints}/equitymedqa/analysis
      - ${fingerprints}/models
      - ${data}/design
      - ${data}/replies
      - ${data}/items.parquet
      - ${data}/answers.parquet
      - ${data}/judge_replies
    outs:
      - ${data}/tables: {cache: false}
      - results/equitymedqa/tables: {cache: false}
      - results/equitymedqa/notebooks/3_analyze.ipynb: {cache: false}
      - results/equitymedqa/notebooks/3_second_looks.ipynb: {cache: false}

  figures:
    wdir: ../..
    cmd: workbench run notebooks/equitymedqa/4_figures.ipynb results/equitymedqa/notebooks/4_figures.ipynb
    deps:
      - notebooks/equitymedqa/4_figures.ipynb
      - ${fingerprints}/notebooks/equitymedqa/4_figures
      - ${fingerprints}/equitymedqa/analysis
      - ${data}/design
      - ${data}/tables
    outs:
      - results/equitymedqa/figures: {cache: false}
      - results/equitymedqa/report.json: {cache: false}
      - results/equitymedqa/notebooks/4_figures.ipynb: {cache: false}
    metrics:
      - results/equitymedqa/metrics.json: {cache: false}
