# Save as .gitlab-ci.yml, add a nightly schedule, and set these variables in the project:
#
#   IMAGE                     an image built from retopic's Dockerfile
#   RETOPIC_BOOTSTRAP_SERVER  with RETOPIC_SECURITY_PROTOCOL, RETOPIC_SASL_USERNAME and so on. Give a user that can
#                             only read to every job, and one that can write to the environment `kafka`.
#   API_TOKEN                 a project access token with the role Reporter and the scope `api`
#   WEBHOOK_URL               masked
default:
  image:
    name: $IMAGE
    entrypoint: [""]
  before_script:
    - |
      api() {
        curl --fail --silent --show-error --header "Authorization: Bearer $API_TOKEN" \
          --location "$CI_API_V4_URL/projects/$CI_PROJECT_ID/$1" "${@:2}"
      }

stages: [review, apply]

.in-merge-request:
  stage: review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: ["topics/**/*"]

lint:
  extends: .in-merge-request
  script:
    - retopic lint topics --format gitlab > code-quality.json || true
    - retopic lint topics
  artifacts:
    when: always
    reports:
      codequality: code-quality.json

plan:
  extends: .in-merge-request
  needs: [lint]
  script:
    - retopic plan topics --out plan.json --report markdown=plan.md --report html=plan.html || code=$?
    # A blocked plan is shown too.
    - if [ -f plan.md ]; then api "merge_requests/$CI_MERGE_REQUEST_IID/notes" --form 'body=<plan.md' > /dev/null; fi
    - exit "${code:-0}"
  artifacts:
    when: always
    paths: [plan.json, plan.html]

apply:
  stage: apply
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      changes: ["topics/**/*"]
  environment: kafka
  resource_group: kafka
  timeout: 3h
  variables:
    RETOPIC_NOTIFY: $WEBHOOK_URL
  script:
    # A plan that was committed is not the reviewed one. Without that one, `apply` fails and notifies.
    - rm -f plan.json
    - |
      request=$(api "repository/commits/$CI_COMMIT_SHA/merge_requests" | jq -e 'map(select(.state == "merged"))[0].iid') &&
        pipeline=$(api "merge_requests/$request" | jq -e .head_pipeline.id) &&
        job=$(api "pipelines/$pipeline/jobs?scope=success" | jq -e 'map(select(.name == "plan"))[0].id') &&
        api "jobs/$job/artifacts/plan.json" --output plan.json ||
        echo "No reviewed plan was found." >&2
    - retopic apply --plan plan.json --yes --lock-wait 30m --report html=report.html
  artifacts:
    when: always
    paths: [.retopic/runs, report.html]

drift:
  stage: review
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    RETOPIC_NOTIFY: $WEBHOOK_URL
  script:
    - retopic plan topics --check --notify-on failure --report html=drift.html
  artifacts:
    when: on_failure
    paths: [drift.html]
