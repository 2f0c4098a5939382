"""A dataset's links as plain Python values."""


def named_links(dataset):
    """(head, relation, tail) for each link, in order and in the source's own words."""
    ids = [str(node) for node in dataset.node_ids]
    return [
        (ids[head], dataset.relation_names[relation], ids[tail])
        for (head, tail), relation in zip(dataset.pairs, dataset.relations, strict=True)
    ]
