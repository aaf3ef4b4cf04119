# .github/workflows/bricklint.yml
name: bricklint

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  bricklint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - id: bricklint
        uses: OWNER/bricklint@REV
        with:
          max-increase: 10%
      # A pull request from a fork may not write comments. It still gets the job's summary.
      - if: ${{ !cancelled() && steps.bricklint.outputs.comment != '' && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMENT: ${{ steps.bricklint.outputs.comment }}
        run: gh pr comment "$NUMBER" --body-file "$COMMENT" --edit-last --create-if-none
