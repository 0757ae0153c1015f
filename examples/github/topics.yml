# Save as .github/workflows/topics.yml. The runner must reach the cluster, and have retopic and gh on its PATH.
name: Topics

on:
  pull_request:
    paths: ["topics/**"]
  push:
    branches: [main]
    paths: ["topics/**"]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

env:
  GH_REPO: ${{ github.repository }}
  RETOPIC_BOOTSTRAP_SERVER: ${{ vars.KAFKA_BOOTSTRAP_SERVER }}
  RETOPIC_SECURITY_PROTOCOL: ${{ vars.KAFKA_SECURITY_PROTOCOL }}
  RETOPIC_SASL_MECHANISM: ${{ vars.KAFKA_SASL_MECHANISM }}
  # Give the repository a user that can only read, and the environment `kafka` one that can write.
  RETOPIC_SASL_USERNAME: ${{ secrets.KAFKA_USERNAME }}
  RETOPIC_SASL_PASSWORD: ${{ secrets.KAFKA_PASSWORD }}

jobs:
  lint:
    # A fork's pull request must not run on a machine that reaches the cluster.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: retopic lint topics --format github

  plan:
    needs: lint
    runs-on: self-hosted
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - run: retopic plan topics --out plan.json --report markdown=plan.md --report html=plan.html
      - name: Show the plan, even a blocked one
        if: ${{ !cancelled() && hashFiles('plan.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --body-file plan.md
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: plan
          path: |
            plan.json
            plan.html

  apply:
    if: github.event_name == 'push'
    runs-on: self-hosted
    environment: kafka
    permissions:
      actions: read
      contents: read
      pull-requests: read
    steps:
      - uses: actions/checkout@v4
      - name: Fetch the plan that was reviewed
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          rm -f plan.json  # one that was committed, or left on the runner, is not the reviewed one
          head=$(gh api "repos/$GH_REPO/commits/$GITHUB_SHA/pulls" --jq '.[0].head.sha')
          run=$(gh run list --workflow topics.yml --event pull_request --commit "${head:?no pull request}" \
            --status success --json databaseId --jq '.[0].databaseId')
          gh run download "${run:?no reviewed plan}" --name plan
      - name: Apply it, or report that there is none
        if: ${{ !cancelled() }}
        env:
          RETOPIC_NOTIFY: ${{ secrets.WEBHOOK_URL }}
          RETOPIC_SASL_USERNAME: ${{ secrets.KAFKA_USERNAME }}
          RETOPIC_SASL_PASSWORD: ${{ secrets.KAFKA_PASSWORD }}
        run: >-
          retopic apply --plan plan.json --yes --lock-wait 30m
          --report html=report.html --report markdown="$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: run
          include-hidden-files: true
          path: |
            .retopic/runs
            report.html

  drift:
    if: github.event_name == 'schedule'
    runs-on: self-hosted
    env:
      RETOPIC_NOTIFY: ${{ secrets.WEBHOOK_URL }}
    steps:
      - uses: actions/checkout@v4
      - run: retopic plan topics --check --notify-on failure --report html=drift.html
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: drift
          path: drift.html
