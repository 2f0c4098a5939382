lr: {low: 1.0e-3, high: 2.0e-2, log: true}
hidden: [32, 64, 128]
layers: [1, 2, 3]
hops: [1, 2, 3, 4]
edge_dropout: {low: 0.0, high: 0.3}
weight_decay: {low: 0.01, high: 1.0, log: true}
