database: {host: db, existingSecret: db}
