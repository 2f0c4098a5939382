lr: {low: 0.02, high: 0.3, log: true}
leaves: [4, 8, 16, 32, 64, 128]
l2: {low: 0.1, high: 30.0, log: true}
