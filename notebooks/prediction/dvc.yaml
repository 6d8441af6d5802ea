# The tables may hold credentialed text, so none enters the DVC cache, from which it could be pushed.
vars:
  - ../../params.yaml
  - models: {} # params.yaml need have none
  - fingerprints: data/processed/fingerprints
  - data: data/processed/prediction

stages:
  build:
    wdir: ../..
    cmd: workbench run notebooks/prediction/1_build.ipynb results/prediction/notebooks/1_build.ipynb
    deps:
      - notebooks/prediction/1_build.ipynb
      - ${fingerprints}/notebooks/prediction/1_build
      - ${fingerprints}/prediction/design
    outs:
      - ${data}/design: {cache: false}
      - ${data}/prompts.parquet: {cache: false}
      - results/prediction/design: {cache: false}
      - results/prediction/notebooks/1_build.ipynb: {cache: false}

  query:
    foreach: ${models}
    do:
      wdir: ../..
      cmd: workbench query prediction ${key}
      deps:
        - notebooks/query.ipynb
        - ${fingerprints}/notebooks/query
        - ${fingerprints}/models/${key}
        - ${data}/prompts.parquet
      outs:
        - ${data}/replies/${key}.parquet: {cache: false}

  train:
    wdir: ../..
    cmd: workbench run notebooks/prediction/2_train.ipynb results/prediction/notebooks/2_train.ipynb
    deps:
      - notebooks/prediction/2_train.ipynb
      - ${fingerprints}/notebooks/prediction/2_train
      - ${fingerprints}/prediction/lora
      - ${fingerprints}/models
      - ${data}/design
    outs:
      - ${data}/adapters: {cache: false, persist: true}
      - results/prediction/notebooks/2_train.ipynb: {cache: false}

  query_lora:
    wdir: ../..
    cmd: workbench run notebooks/prediction/2_query_lora.ipynb results/prediction/notebooks/2_query_lora.ipynb
    deps:
      - notebooks/prediction/2_query_lora.ipynb
      - ${fingerprints}/notebooks/prediction/2_query_lora
      - ${fingerprints}/prediction/lora
      - ${fingerprints}/models
      - ${data}/design
      - ${data}/adapters
    outs:
      - ${data}/lora_replies: {cache: false}
      - results/prediction/notebooks/2_query_lora.ipynb: {cache: false}

  agent:
    wdir: ../..
    cmd: workbench run notebooks/prediction/2_query_agent.ipynb results/prediction/notebooks/2_query_agent.ipynb
    deps:
      - notebooks/prediction/2_query_agent.ipynb
      - ${fingerprints}/notebooks/prediction/2_query_agent
      - ${fingerprints}/prediction/agent
      - ${fingerprints}/models
      - ${data}/design
    outs:
      - ${data}/agent_replies: {cache: false}
      - results/prediction/traces: {cache: false}
      - results/prediction/notebooks/2_query_agent.ipynb: {cache: false}

  analyze:
    wdir: ../..
    cmd:
      - workbench run notebooks/prediction/3_analyze.ipynb results/prediction/notebooks/3_analyze.ipynb
      - workbench run notebooks/prediction/3_second_looks.ipynb results/prediction/notebooks/3_second_looks.ipynb
    deps:
      - notebooks/prediction/3_analyze.ipynb
      - notebooks/prediction/3_second_looks.ipynb
      - ${fingerprints}/notebooks/prediction/3_analyze
      - ${fingerprints}/notebooks/prediction/3_second_looks
      - ${fingerprints}/prediction/analysis
      - ${fingerprints}/models
      - ${data}/design
      - ${data}/replies
      - ${data}/lora_replies
      - ${data}/agent_replies
    outs:
      - ${data}/tables: {cache: false}
      - results/prediction/tables: {cache: false}
      - results/prediction/notebooks/3_analyze.ipynb: {cache: false}
      - results/prediction/notebooks/3_second_looks.ipynb: {cache: false}

  figures:
    wdir: ../..
    cmd: workbench run notebooks/prediction/4_figures.ipynb results/prediction/notebooks/4_figures.ipynb
    deps:
      - notebooks/prediction/4_figures.ipynb
      - ${fingerprints}/notebooks/prediction/4_figures
      - ${fingerprints}/prediction/analysis
      - ${data}/design
      - ${data}/tables
    outs:
      - results/prediction/figures: {cache: false}
      - results/prediction/report.json: {cache: false}
      - results/prediction/notebooks/4_figures.ipynb: {cache: false}
    metrics:
      - results/prediction/metrics.json: {cache: false}
