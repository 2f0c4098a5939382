lr: {low: 1.0e-4, high: 1.0e-2, log: true}
hidden: [16, 32, 64]
sort_k: {low: 10, high: 150}
hops: [1, 2, 3]
