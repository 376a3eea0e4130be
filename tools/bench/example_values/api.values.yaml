database: {host: db, existingSecret: db}
annotations: {bench/edition: "EDITION"}
