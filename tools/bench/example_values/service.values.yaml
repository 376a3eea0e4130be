image: {repository: registry.example.com/service, tag: 1.0.0}
