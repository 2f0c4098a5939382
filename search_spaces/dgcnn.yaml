# Table I of the AM-DGCNN paper, for am-dgcnn and dgcnn.
lr: {low: 1.0e-6, high: 1.0e-2, log: true}
hidden: [16, 32, 64, 128]
sort_k: {low: 5, high: 150}
