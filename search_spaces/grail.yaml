lr: {low: 3.0e-4, high: 2.0e-2, log: true}
hidden: [16, 32, 64]
layers: [2, 3, 4]
bases: [2, 4, 8]
hops: [1, 2, 3]
