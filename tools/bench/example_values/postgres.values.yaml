annotations: {bench/edition: "EDITION"}
