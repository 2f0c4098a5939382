beta: {low: 1.0e-4, high: 0.1, log: true}
