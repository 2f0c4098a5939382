title: Two heuristics
settings: {task: existence}
datasets: {drugs: {label: Drugs, source: s_ten.csv}}
models: {cn: {label: CN}, katz: {label: Katz}}
items:
  table-2: {title: AUC, rows: {model: [cn, katz]}, columns: {dataset: [drugs]}}
  table-1: {title: Sizes, settings: {measure: counts}, rows: {dataset: [drugs]}, columns: {value: [nodes]}}
