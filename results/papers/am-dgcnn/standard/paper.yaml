title: AM-DGCNN
citation: >-
  Pandey and Shu (2024). AM-DGCNN: Leveraging Graph Attention Networks and Edge Attributes for Link
  Classification in Knowledge Graphs.

settings: {epochs: 10}

datasets:
  primekg: {label: PrimeKG, train_links: 6000, test_links: 2000}
  biokg: {label: OGBL-BioKG, train_links: 1300, test_links: 200}
  wn18: {label: WordNet-18, train_links: 13000, test_links: 4000}
  cora: {label: Cora, task: existence, split: 75/5/20}

models:
  am-dgcnn: {label: AM-DGCNN}
  dgcnn: {label: Vanilla DGCNN}
  rel-dgcnn: {label: rel-dgcnn (ours)}
  relation-profile: {label: relation-profile (ours)}

labels:
  precision: precision
  accuracy: accuracy
  lr: Learning rate
  hidden: Hidden dimensions
  sort_k: Sort-pooling k
  node_types: Node types
  relations: Edge types
  nodes: Nodes
  edges: Edges

budgets:
  quick:
    about: >-
      The quick budget trains on at most 1,200 links, a tenth of the paper's for WordNet-18, and its
      searches are too short to tune anything well. It shows that every item works. Its numbers
      neither confirm nor refute the paper's.
    seeds: 2
    trials: 4
    limits:
      - {train_links: 1200, test_links: 600}
      - {where: {model: [am-dgcnn, dgcnn]}, max_per_hop: 50}
  standard:
    about: >-
      The standard budget has the paper's numbers of links. A subgraph of its two models takes at
      most 100 new nodes in each hop.
    seeds: 3
    trials: 30
    limits:
      - {where: {model: [am-dgcnn, dgcnn]}, max_per_hop: 100}
  paper:
    about: The paper's full protocol. Subgraphs have the models' default caps.
    seeds: 5
    trials: 50

items:
  table-1:
    title: "Table I: hyperparameters of the GNNs and their options"
    settings: {measure: space}
    rows: {value: [lr, hidden, sort_k]}
    columns: [{label: Options, model: am-dgcnn}]
    published: |
      0.000001 to 0.01
      16, 32, 64, 128
      5 to 150

  table-2:
    title: "Table II: the datasets, counted from the data"
    note: >-
      Edges are distinct links over all splits. Cora's seven "node types" are paper topics, which no
      model here sees, and its 5,429 counts citations before pairs are merged.
    settings: {measure: counts}
    rows: &all-datasets {dataset: [primekg, biokg, wn18, cora]}
    columns: {value: [node_types, relations, nodes, edges]}
    published: |
      10 | 30 | 129,375 | 4,050,249
      5  | 51 | 100k    | 4,000,000
      1  | 18 | 40,943  | 150k
      7  | 1  | 2708    | 5429

  table-3:
    title: "Table III: prediction accuracy, tuned on each dataset"
    note: >-
      AUC is the mean over classes of one against the rest. Precision is the paper's "AP", the mean
      of the classes' precisions; on Cora it is that of the predicted links.
    settings: {tuned_on: own}
    rows: *all-datasets
    columns: {model: [am-dgcnn, dgcnn], value: [auc, precision]}
    published: |
      0.99 | 0.97 | 0.75 | 0.55
      0.80 | 0.75 | 0.66 | 0.40
      0.85 | 0.89 | 0.52 | 0.38
      0.91 | 0.92 | 0.84 | 0.88

  tuned:
    title: "Beside Table III: what the searches chose"
    note: Hyperparameters are listed seed by seed.
    settings: {measure: search}
    rows: {dataset: [primekg, biokg, wn18, cora], model: [am-dgcnn, dgcnn]}
    columns: [{value: lr}, {value: hidden}, {value: sort_k}, {label: Validation AUC, value: auc}]

  binary:
    title: "Beside Table III: the two-class tasks of the authors' code"
    note: >-
      The authors' notebooks pit one class against the rest, in balance, and their WordNet-18 one
      leaves the target edge in its subgraph. Hyperparameters are those of Table III.
    settings: {tuned_on: own}
    rows:
      - {label: "PrimeKG, indication", dataset: primekg, one_vs_rest: indication}
      - &hypernym {label: "WordNet-18, hypernym", dataset: wn18, one_vs_rest: _hypernym, train_links: 6000, test_links: 1000}
      - {<<: *hypernym, label: "WordNet-18, hypernym, nothing hidden", hide: none}
    columns: {model: [am-dgcnn, dgcnn], value: [auc, precision]}

  ours:
    title: "Beside Table III: our models, on the same links"
    note: >-
      Neither has a search, but rel-dgcnn's defaults were developed on WordNet-18 and WN18RR, and its
      rule for hops was checked on Cora. Cora has one relation, so relation-profile sees only degrees
      there.
    rows: *all-datasets
    columns: {model: [rel-dgcnn, relation-profile], value: [auc, precision]}

  leak:
    title: "Beside Table III: WordNet-18 by what is hidden around a link"
    note: >-
      With only the triple hidden, the inverse relation stays in sight. With nothing hidden, the
      answer does. The paper's two models have the hyperparameters of Table III.
    settings: {dataset: wn18}
    rows:
      - {model: am-dgcnn, tuned_on: own, label: AM-DGCNN}
      - {model: dgcnn, tuned_on: own, label: Vanilla DGCNN}
      - {model: rel-dgcnn}
      - {model: relation-profile}
    columns:
      - {label: "AUC, pair hidden", value: auc}
      - {label: "AUC, triple hidden", value: auc, hide: triple}
      - {label: "AUC, nothing hidden", value: auc, hide: none}
      - {label: "Accuracy, pair", value: accuracy}
      - {label: "Accuracy, triple", value: accuracy, hide: triple}
      - {label: "Accuracy, nothing", value: accuracy, hide: none}

  fig-3: &by-epoch
    kind: lines
    title: "Fig. 3: AUC by epochs on Cora"
    note: Each seed's curve is one run, scored on the test links after every epoch.
    settings: {dataset: cora, epochs: 12}
    panels: [{label: Tuned on Cora, tuned_on: cora}]
    series: &both {model: [am-dgcnn, dgcnn]}
    x: {epoch: [2, 4, 6, 8, 10, 12]}
    x_label: Epochs
    y_label: Test AUC

  fig-4:
    <<: *by-epoch
    title: "Fig. 4: AUC by epochs on PrimeKG"
    settings: {dataset: primekg, epochs: 12}
    panels: &tunings
      - {label: Tuned on Cora, tuned_on: cora}
      - {label: Tuned on this dataset, tuned_on: own}

  fig-5:
    <<: *by-epoch
    title: "Fig. 5: AUC by epochs on OGBL-BioKG"
    settings: {dataset: biokg, epochs: 12}
    panels: *tunings

  fig-6:
    <<: *by-epoch
    title: "Fig. 6: AUC by epochs on WordNet-18"
    settings: {dataset: wn18, epochs: 12}
    panels: *tunings

  fig-7: &by-samples
    kind: lines
    title: "Fig. 7: AUC by training samples on PrimeKG"
    note: A smaller sample is part of each larger one. The graph and the test links stay the same.
    settings: {dataset: primekg}
    panels: *tunings
    series: *both
    x: {train_share: [1/6, 1/3, 1/2, 2/3, 5/6, 1]}
    x_from: train_links
    x_label: Training samples
    y_label: Test AUC

  fig-8:
    <<: *by-samples
    title: "Fig. 8: AUC by training samples on OGBL-BioKG"
    settings: {dataset: biokg}

  fig-9:
    <<: *by-samples
    title: "Fig. 9: AUC by training samples on WordNet-18"
    settings: {dataset: wn18}

  claim-attention:
    kind: claim
    title: Attention with edge attributes beats GCN
    note: AM-DGCNN's lead over vanilla DGCNN in Table III.
    settings: {model: dgcnn, tuned_on: own}
    winner: {model: am-dgcnn}
    rows: &knowledge-graphs {dataset: [primekg, biokg, wn18]}
    columns: {value: [auc, precision]}

  claim-cora:
    kind: claim
    title: Attention beats GCN without edge attributes too
    note: AM-DGCNN's lead over vanilla DGCNN in Table III.
    settings: {model: dgcnn, tuned_on: own}
    winner: {model: am-dgcnn}
    rows: {dataset: cora}
    columns: {value: [auc, precision]}

  claim-tuning:
    kind: claim
    title: The gain doesn't depend on tuning
    note: >-
      AM-DGCNN's lead in AUC under both tunings. We read the paper's "similar margins" as within 0.05
      of each other.
    settings: {model: dgcnn}
    winner: {model: am-dgcnn}
    within: 0.05
    rows: *knowledge-graphs
    columns: *tunings
