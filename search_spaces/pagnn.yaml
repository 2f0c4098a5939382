# For pagnn and its three ablations.
lr: {low: 3.0e-4, high: 1.0e-2, log: true}
hidden: [16, 32, 64]
hops: [1, 2, 3]
