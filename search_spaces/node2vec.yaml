hidden: [16, 32, 64, 128]
walk_length: [10, 20, 40, 80]
window: {low: 2, high: 10}
lr: {low: 0.01, high: 0.1, log: true}
l2: {low: 0.01, high: 100.0, log: true}
p: [0.25, 0.5, 1.0, 2.0, 4.0]
q: [0.25, 0.5, 1.0, 2.0, 4.0]
