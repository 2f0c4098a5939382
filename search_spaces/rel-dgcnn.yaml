lr: {low: 3.0e-4, high: 1.0e-2, log: true}
hidden: [32, 64]
layers: {low: 2, high: 5}
hops: [1, 2]
dropout: {low: 0.0, high: 0.5}
weight_decay: {low: 1.0e-3, high: 1.0, log: true}
