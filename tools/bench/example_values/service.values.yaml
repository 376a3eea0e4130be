image: {repository: registry.example.com/service, tag: 1.0.0}
annotations: {bench/edition: "EDITION"}
