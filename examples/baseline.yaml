task: {name: bfs, length: 16}
suite:
  num_samples: 256
  length: [8, 16, 32, 64]
  graph: [erdos_renyi, tree, grid]
