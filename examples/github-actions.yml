# Copy this to .github/workflows/husk.yml, and name your own jobs file in the batch step.
# Set two repository variables: HUSK_REPOSITORY, as owner/name, and HUSK_COMMIT, a full commit hash.
name: husk

on: [push, pull_request]

permissions:
  contents: read

jobs:
  sandbox:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - name: Check the variables
        if: vars.HUSK_REPOSITORY == '' || vars.HUSK_COMMIT == ''
        run: |
          echo '::error::Set the repository variables HUSK_REPOSITORY and HUSK_COMMIT'
          exit 1

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install husk's dependencies
        run: |
          sudo apt-get update
          sudo apt-get install --yes ninja-build libboost-dev libcli11-dev libfmt-dev nlohmann-json3-dev

      - name: Restore husk
        id: cache
        uses: actions/cache@v4
        with:
          path: ~/husk
          key: husk-ubuntu-24.04-${{ vars.HUSK_COMMIT }}

      - name: Build husk
        if: steps.cache.outputs.cache-hit != 'true'
        working-directory: ${{ runner.temp }}
        env:
          REPOSITORY: ${{ vars.HUSK_REPOSITORY }}
          COMMIT: ${{ vars.HUSK_COMMIT }}
        run: |
          git clone "$GITHUB_SERVER_URL/$REPOSITORY" husk
          git -C husk checkout --detach "$COMMIT"
          cmake -S husk -B build -G Ninja -DHUSK_BUILD_TESTS=OFF
          cmake --build build
          cmake --install build --prefix ~/husk

      - name: Make the image, with no registry
        run: |
          echo ~/husk/bin >>"$GITHUB_PATH"
          ~/husk/bin/husk image build --from-host --python /usr/bin/python3

      - name: Prove that the sandbox holds on this runner
        run: husk prove --junit proof.xml

      - name: Run the untrusted code
        run: husk batch examples/jobs.jsonl --results results.jsonl --junit batch.xml

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: husk-reports
          path: |
            proof.xml
            batch.xml
            results.jsonl
