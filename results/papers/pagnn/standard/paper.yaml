title: PaGNN
citation: >-
  Yang et al. (2021). Inductive Link Prediction with Interactive Structure Learning on Attributed
  Graph.

settings: {task: existence, split: 75/5/20, split_by: pair, negatives: uniform, inject_negatives: true}

datasets:
  facebook: {label: Facebook}
  pubmed: {label: PubMed}
  collab: {label: Collab}
  supchain: {label: SupChain, unavailable: private}
  cora: {label: Cora}

models:
  cn: {label: CN}
  jaccard: {label: Jaccard}
  deepwalk: {label: DeepWalk}
  node2vec: {label: Node2vec}
  # The paper gives every GNN the same settings. It states neither batch size nor epochs.
  pinsage-gcn: &gnn {label: PinSage-GCN, hops: 2, hidden: 32, lr: 1.0e-3, batch_size: 32, epochs: 10}
  pinsage-gat: {<<: *gnn, label: PinSage-GAT}
  seal: {<<: *gnn, label: SEAL, layer: gat}
  grail: {<<: *gnn, label: GraIL, layer: gat}
  pagnn-no-two-way: {<<: *gnn, label: "PaGNN, no two-way"}
  pagnn-no-broadcast: {<<: *gnn, label: "PaGNN, no broadcast"}
  pagnn-no-lstm: {<<: *gnn, label: "PaGNN, no LSTM"}
  pagnn: {<<: *gnn, label: PaGNN}

labels: {nodes: Nodes, edges: Edges, features: Node features, hops: H}

budgets:
  quick:
    about: >-
      The quick budget trains on 1,500 links, under 3% of the paper's, with sampled neighbourhoods
      and short random walks. It shows that every item works. Its numbers neither confirm nor refute
      the paper's.
    seeds: 2
    limits:
      - {train_links: 1500, test_links: 1000, max_per_hop: 20, fanout: 20}
      - {where: {model: [seal, grail]}, max_per_hop: 50}
      # On so few walks, skip-gram needs a higher rate.
      - {where: {model: [deepwalk, node2vec]}, walks: 4, walk_length: 20, window: 5, hidden: 32, lr: 0.1}
      - {where: {measure: [scoring-time, paths]}, test_links: 12000}
  standard:
    about: >-
      The standard budget trains on at most 16,000 links and tests on 8,000. On Collab, where H and
      the embedding size are swept, it trains on 6,000. A hop takes at most 30 new nodes, or 50 in
      SEAL and GraIL.
    seeds: 3
    limits:
      - {train_links: 16000, test_links: 8000, max_per_hop: 30, fanout: 30}
      - {where: {model: [seal, grail]}, max_per_hop: 50}
      - {where: {dataset: collab}, train_links: 6000}
      - {where: {measure: [scoring-time, paths]}, test_links: 20000}
  paper:
    about: The paper's full protocol, on every link. Neighbourhoods have the models' default caps.
    seeds: 5

items:
  table-1:
    title: "Table 1: the datasets, counted from the data"
    note: >-
      Edges are distinct links. The paper's 66.2K for Facebook is 75% of them, and its features for
      Facebook and Collab are not the public ones. Cora is our addition.
    settings: {measure: counts}
    rows: {value: [nodes, edges, features]}
    columns: &all-datasets {dataset: [facebook, pubmed, collab, supchain, cora]}
    published: |
      4.0K  | 19.7K | 235.8K | 23.4M  | -
      66.2K | 44.3K | 1.2M   | 103.2M | -
      161   | 500   | 53     | 95     | -

  table-2:
    title: "Table 2: performance comparison"
    note: F1's threshold is chosen on validation links. Cora is our addition.
    rows:
      value: [auc, f1]
      model: [cn, jaccard, deepwalk, node2vec, pinsage-gcn, pinsage-gat, seal, grail,
              pagnn-no-two-way, pagnn-no-broadcast, pagnn-no-lstm, pagnn]
    columns: *all-datasets
    published: |
      0.927 | 0.662 | 0.771 | 0.601 | -
      0.938 | 0.630 | 0.801 | 0.622 | -
      0.884 | 0.842 | 0.864 | -     | -
      0.902 | 0.897 | 0.857 | -     | -
      0.924 | 0.823 | 0.851 | 0.941 | -
      0.917 | 0.832 | 0.833 | 0.968 | -
      0.963 | 0.898 | 0.909 | 0.977 | -
      0.971 | 0.904 | 0.947 | 0.979 | -
      0.909 | 0.762 | 0.902 | 0.976 | -
      0.940 | 0.866 | 0.853 | 0.970 | -
      0.969 | 0.934 | 0.958 | 0.978 | -
      0.972 | 0.944 | 0.967 | 0.987 | -

      0.869 | 0.492 | 0.703 | 0.593 | -
      0.874 | 0.527 | 0.719 | 0.601 | -
      0.826 | 0.826 | 0.811 | -     | -
      0.855 | 0.867 | 0.821 | -     | -
      0.900 | 0.766 | 0.910 | 0.763 | -
      0.902 | 0.774 | 0.909 | 0.822 | -
      0.915 | 0.841 | 0.923 | 0.862 | -
      0.928 | 0.848 | 0.964 | 0.864 | -
      0.820 | 0.720 | 0.921 | 0.861 | -
      0.917 | 0.790 | 0.910 | 0.848 | -
      0.932 | 0.852 | 0.976 | 0.868 | -
      0.933 | 0.878 | 0.979 | 0.897 | -

  fig-4a:
    kind: lines
    title: "Fig. 4(a): AUC by the reach H"
    panels: &collab {dataset: collab}
    series: &four {model: [pinsage-gat, grail, pagnn-no-lstm, pagnn]}
    x: &reach {hops: [1, 2, 3, 4, 5]}
    x_label: H
    y_label: Test AUC

  fig-4b:
    kind: lines
    title: "Fig. 4(b): validation AUC by training steps"
    note: The runs of Table 2, scored after every epoch.
    settings: {part: valid}
    panels: *collab
    series: &three {model: [pinsage-gat, grail, pagnn]}
    x: {epoch: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    x_from: steps
    x_label: Training steps
    y_label: Validation AUC

  fig-4c:
    kind: lines
    title: "Fig. 4(c): AUC by embedding size"
    panels: *collab
    series: *three
    x: {hidden: [8, 16, 32, 64, 128]}
    x_scale: log
    x_label: Embedding size
    y_label: Test AUC

  fig-5:
    kind: attention
    title: "Fig. 5: attention around one Facebook test link"
    note: >-
      The last layer's weights on the edges into the pair, from the first seed of Table 2. A number
      inside a node is its weight on itself. The link is chosen by its degrees and common neighbours
      alone, before any model is asked. Paths have at most three edges.
    settings: {dataset: facebook}
    panels: *three

  fig-6:
    kind: bars
    title: "Fig. 6: links and non-links by their number of paths"
    note: Paths of two or three edges between test pairs, on the graph without injected negatives.
    settings: {measure: paths, inject_negatives: false}
    panels: {dataset: [facebook, supchain]}
    series: [{label: Links, value: links}, {label: Non-links, value: non-links}]
    x: {bin: ["0", "1", 2-9, 10-99, 100-999, 1000+]}
    x_label: Paths between the pair
    y_label: Share of pairs (%)

  fig-7a:
    kind: lines
    title: "Fig. 7(a): training time per step"
    note: One epoch in batches of 32 links, with the cutting of subgraphs.
    settings: {measure: training-time}
    panels: *collab
    series: *three
    x: *reach
    x_label: H
    y_label: Milliseconds per step

  fig-7b:
    kind: lines
    title: "Fig. 7(b): inference time per step"
    note: >-
      Scoring the test links, per 32 of them, with the cutting of subgraphs. The cache starts empty,
      and saves more the more often test links share a node.
    settings: {measure: scoring-time}
    panels: *collab
    series:
      - {model: pinsage-gat}
      - {model: grail}
      - {label: "PaGNN, cache", model: pagnn, cache: true}
      - {label: "PaGNN, no cache", model: pagnn, cache: false}
    x: *reach
    x_label: H
    y_label: Milliseconds per step

  claim-best:
    kind: claim
    title: PaGNN beats every baseline
    note: PaGNN's lead in AUC in Table 2.
    winner: {model: pagnn}
    rows: {model: [cn, jaccard, deepwalk, node2vec, pinsage-gcn, pinsage-gat, seal, grail]}
    columns: *all-datasets

  claim-ablations:
    kind: claim
    title: Each ablation hurts
    note: PaGNN's lead in AUC over each ablation in Table 2.
    winner: {model: pagnn}
    rows: {model: [pagnn-no-two-way, pagnn-no-broadcast, pagnn-no-lstm]}
    columns: *all-datasets

  claim-reach:
    kind: claim
    title: H = 2 is best
    note: The lead in AUC of H = 2 over each other H in Fig. 4(a).
    settings: {dataset: collab}
    winner: {hops: 2}
    rows: *four
    columns: {hops: [1, 3, 4, 5]}

  claim-cache:
    kind: claim
    title: The cache pays
    note: The milliseconds per step that PaGNN's cache saves in Fig. 7(b).
    settings: {measure: scoring-time, model: pagnn, cache: false}
    winner: {cache: true}
    rows: *collab
    columns: *reach
