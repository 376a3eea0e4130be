# A tag vVERSION drafts a release with the tarball, the .deb, the chart and the image.
# To push the image too, set the variable IMAGE to its name, without a tag, and the secret
# IMAGE_AUTH to the content of a Docker config.json that may write there.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  # With no cache, so that the bundled libraries and the image's base are current.
  package:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container: debian:12
    defaults:
      run:
        shell: bash
    steps:
      - name: Install what the scripts start from
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates curl git
          git config --system safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/package
        env:
          DEB_MAINTAINER: ${{ vars.DEB_MAINTAINER }}
      - name: Check that the tag is the program's version
        run: test -f "build/dist/syncer-${GITHUB_REF_NAME#v}-linux-amd64.tar.gz"
      - name: Make the image
        env:
          IMAGE: ${{ vars.IMAGE }}
          IMAGE_AUTH: ${{ secrets.IMAGE_AUTH }}
        run: |
          push=()
          if [[ -n $IMAGE ]]; then
            (umask 077 && echo "$IMAGE_AUTH" >"$RUNNER_TEMP/auth.json")
            push=(--push "$IMAGE:${GITHUB_REF_NAME#v}" -- --authfile "$RUNNER_TEMP/auth.json")
          fi
          scripts/image --bin build/release "${push[@]}"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: build/dist

  publish:
    needs: package
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
