scopes:
  tidewater:
    status: active
    repo: .
    methodology: sdd
  dockhand:
    status: active
    methodology: tdd
kinds: [project, spec, adr, plan, story, ops, topic, article, src, note, artifact, prompt, intent, glossary]
statuses: [draft, active, superseded, archived]
methodologies: [sdd, tdd, hybrid]
tags:
  canonical: [booking, database, notifications, offline, payments, release, tides]
  aliases:
    db: database
    deploy: release
    sms: notifications
recall:
  budget: 2048
capture:
  remind: true
triggers_extra:
  _all:
    - id: no-force-push
      on: pretool
      enforce: block
      runs: "git push {--force,-f,+*}"
      reason: Use --force-with-lease.
      examples:
        fires: ["git push -f origin main", "make test && git push --force"]
        passes: ["git push --force-with-lease", "git commit -m 'Forbid git push --force'"]
  tidewater:
    - id: release-runbook
      on: prompt
      enforce: inject
      keywords: [deploy, rollback, roll back]
      text: Follow projects/tidewater/ops/ops-release.md; deploy only at low water.
      examples:
        fires: ["Deploy the waitlist", "We are rolling back last night's build"]
        passes: ["Why is this arrival window so short?"]
    - id: published-tide-tables
      on: pretool
      enforce: block
      writes: ["data/tide-tables/**"]
      reason: Tide tables are imported, never edited. Run make import-tides.
      examples:
        fires:
          - sed -i 's/4.2/4.3/' data/tide-tables/2026.csv
          - {tool: Edit, input: {file_path: data/tide-tables/2026.csv}}
        passes: ["grep 2026-09-12 data/tide-tables/2026.csv"]
    - id: keep-overlap-constraint
      on: pretool
      enforce: warn
      writes: ["migrations/*.sql"]
      text: Keep the no_overlap constraint; see projects/tidewater/adr/adr-exclusion-constraint.md.
      examples:
        fires: ["touch migrations/0042_offers.sql"]
        passes: ["cat migrations/0031_no_overlap.sql"]
