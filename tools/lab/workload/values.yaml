generation: 0 # stamped on every object
ready: 0s # how long syncer-lab's node leaves the Deployment unready, or "never"
extras: [] # one ConfigMap each
unrenderable: false
