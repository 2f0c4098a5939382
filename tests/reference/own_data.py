"""A Dataset in the user's own words, to compare with what a test wrote down."""


def links(dataset):
    """'a b', or 'a r b' where there are relations, for each link in order."""
    ids, names = dataset.node_ids, dataset.relation_names
    middles = [" " if names == ("link",) else f" {names[r]} " for r in dataset.relations]
    return [f"{ids[a]}{m}{ids[b]}" for (a, b), m in zip(dataset.pairs, middles, strict=True)]


def non_links(dataset):
    return [f"{dataset.node_ids[a]} {dataset.node_ids[b]}" for a, b in dataset.non_links]


def node_types(dataset):
    names = [dataset.node_type_names[code] for code in dataset.node_type]
    return dict(zip(dataset.node_ids, names, strict=True))


def directed(dataset):
    return dict(zip(dataset.relation_names, dataset.directed.tolist(), strict=True))
