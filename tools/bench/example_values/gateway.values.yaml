className: RELEASE_NAME # an IngressClass belongs to the whole cluster
annotations: {bench/edition: "EDITION"}
