lr: {low: 1.0e-3, high: 3.0e-2, log: true}
hidden: [32, 64, 128, 256]
hops: [1, 2, 4, 8]
feature_dropout: {low: 0.0, high: 0.8}
