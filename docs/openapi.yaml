openapi: 3.0.3
info:
  title: egg-checkpoint serve
  version: "1"
  description: >-
    The checkpoint routes of egg's gateway, with additions. Every reply has the header
    Egg-Checkpoint-Protocol. Unknown parameters are ignored; a bad, empty or repeated one is a 400.
security: [{token: []}]
paths:
  /api/v1/health:
    get:
      summary: Whether the server is up
      security: []
      responses:
        "200":
          description: It is up. This says nothing about any store.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [status, service, protocol]
                properties: {status: {type: string}, service: {type: string}, protocol: {type: integer}}
  /metrics:
    get:
      summary: Prometheus metrics
      security: []
      responses:
        "200":
          description: Requests, refreshes and stale answers. No repository is named.
          content: {text/plain: {schema: {type: string}}}
  /api/v1/checkpoints:
    parameters: &store
      - {name: checkpoint_repo, in: query, description: "The store, as owner/name.", schema: {type: string}}
      - {name: repo_path, in: query, description: "Else a checkout on the server, whose origin is the source repository.", schema: {type: string}}
      - {name: source_repo, in: query, description: "Else the source repository, as owner/name.", schema: {type: string}}
    get:
      summary: List or search checkpoints, newest first
      parameters:
        - &pipeline {name: pipeline, in: query, schema: {type: string}}
        - &issue {name: issue, in: query, schema: {type: integer, minimum: 1}}
        - &pr {name: pr, in: query, schema: {type: integer, minimum: 1}}
        - &agent {name: agent_type, in: query, description: An agent type or a finer role., schema: {type: string}}
        - &phase {name: phase, in: query, schema: {type: string, enum: [refine, plan, implement, pr]}}
        - &status {name: status, in: query, schema: {type: string, enum: [completed, expired, failed]}}
        - &trigger {name: trigger, in: query, schema: {type: string, enum: [commit, session_end]}}
        - &session {name: session, in: query, schema: {type: string}}
        - &branch {name: branch, in: query, schema: {type: string}}
        - &repo {name: repo, in: query, description: In any letter case., schema: {type: string}}
        - &file {name: file, in: query, description: "A path, a folder or a glob.", schema: {type: string}}
        - &since {name: since, in: query, description: "A date, a time or an age.", schema: {type: string}}
        - &until {name: until, in: query, description: "The same; a date includes its day.", schema: {type: string}}
        - &tz {name: tz, in: query, description: The zone of dates., schema: {type: string, default: UTC}}
        - {name: limit, in: query, description: 0 is everything., schema: {type: integer, minimum: 0, default: 50}}
        - {name: after, in: query, description: The last id of the previous page., schema: {type: string}}
        - {name: text, in: query, description: Keep the checkpoints with this text in a message., schema: {type: string}}
        - {name: include, in: query, description: "Any of files, run, digest and transcript, with commas between.", schema: {type: string}}
      responses:
        "200":
          description: The list. An empty one means that nothing matched, or that there is no store.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [success, message, data]
                properties:
                  success: {type: boolean}
                  message: {type: string}
                  data:
                    type: object
                    additionalProperties: false
                    required: [checkpoints, more, store, no_store, warnings, stale, incomplete]
                    properties:
                      <<: &marks
                        store: {type: string, description: What was searched.}
                        no_store: {type: boolean}
                        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
                        stale: {type: boolean, description: "Upstream could not be read, so this is from the cache."}
                        incomplete: {type: boolean}
                      checkpoints: {type: array, items: {$ref: "#/components/schemas/Summary"}}
                      more: {type: boolean, description: The limit cut the list.}
                      total: {type: integer, description: "How many matched, where that is known."}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      summary: Store checkpoints, all in one commit or none
      description: It needs a token that may write. Repeating a delivery is harmless.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [checkpoints]
              properties:
                checkpoints: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/Checkpoint"}}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "201": {$ref: "#/components/responses/Receipt"}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/checkpoints/cost:
    parameters: *store
    get:
      summary: The true spend
      description: Here status is that of the whole run.
      parameters:
        - *pipeline
        - *issue
        - *pr
        - *agent
        - *phase
        - *status
        - *trigger
        - *session
        - *branch
        - *repo
        - *file
        - *since
        - *until
        - *tz
        - {name: limit, in: query, description: Count only the newest; 0 is everything., schema: {type: integer, minimum: 0, default: 0}}
        - {name: by, in: query, description: "What `cost --by` takes.", schema: {type: string, default: "phase,agent"}}
        - {name: sum_snapshots, in: query, description: "Add up running totals, as egg's gateway did.", schema: {type: boolean}}
      responses:
        "200":
          description: What `cost --json` prints, at the server's prices, and the tokens behind it.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [success, message, data]
                properties: {success: {type: boolean}, message: {type: string}, data: {$ref: "#/components/schemas/Cost"}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/checkpoints/{id}:
    parameters: *store
    get:
      summary: One checkpoint, as stored
      parameters:
        - {name: id, in: path, required: true, description: "An id, a commit SHA, or the start of either.", schema: {type: string}}
      responses:
        "200":
          description: The checkpoint.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [success, message, data]
                properties:
                  success: {type: boolean}
                  message: {type: string}
                  data:
                    type: object
                    additionalProperties: false
                    required: [checkpoint, store, warnings, stale]
                    properties:
                      <<: *marks
                      checkpoint: {$ref: "#/components/schemas/Checkpoint"}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  responses:
    Receipt:
      description: 201 if any checkpoint was new, else 200.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [success, message, data]
            properties:
              success: {type: boolean}
              message: {type: string}
              data:
                type: object
                additionalProperties: false
                required: [added, already_stored]
                properties: {added: &texts {type: array, items: {type: string}}, already_stored: *texts}
    Refusal:
      description: >-
        400 invalid, ambiguous or no_store_named; 401 unauthorized; 403 forbidden; 404 not_found or no_route;
        413 too_large; 429 busy, with Retry-After; 502 upstream; 503 unavailable.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [success, message, code]
            properties:
              success: {type: boolean, enum: [false]}
              message: {type: string}
              next: {type: string, description: What to do about it.}
              code:
                type: string
                enum: [invalid, ambiguous, no_store_named, unauthorized, forbidden, not_found, no_route, too_large, busy, upstream, unavailable]
  schemas:
    Warning:
      type: object
      additionalProperties: false
      required: [kind, message]
      properties:
        kind: {type: string, enum: [skipped, stale, unpriced, approximate, note]}
        message: {type: string}
    Checkpoint:
      type: object
      description: A checkpoint of format 2.0.
      required: [id, trigger_type, session_id, created_at]
    Summary:
      type: object
      additionalProperties: false
      required: [id, trigger_type, session_status, session_id, commit_sha, issue_number, pr_number, branch, agent_type,
        pipeline_phase, pipeline_id, repo, created_at, message_count, tool_call_count, total_tokens, files_touched_count]
      properties:
        id: &text {type: string}
        trigger_type: *text
        session_status: &label {type: string, nullable: true}
        session_id: *text
        commit_sha: *label
        issue_number: &number {type: integer, nullable: true}
        pr_number: *number
        branch: *label
        agent_type: *text
        pipeline_phase: *label
        pipeline_id: *label
        repo: *label
        created_at: {type: string, format: date-time}
        message_count: &count {type: integer}
        tool_call_count: *count
        total_tokens: *count
        files_touched_count: *count
        matching_snippets: *texts
        files:
          type: array
          items: {type: object, required: [path, operation], properties: {path: *text, operation: *text}}
        run: {type: object, required: [role, model, started_at, ended_at, usage]}
        digest: {type: object, required: [task, last_word, files_changed, failures, decisions, open_errors, agent_messages]}
        transcript:
          type: array
          description: Only on the newest checkpoint of each run.
          items: {type: object, required: [number, role, timestamp, text]}
    Groups:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [keys, checkpoint_count, models]
        properties:
          keys: *texts
          checkpoint_count: *count
          models:
            type: array
            items: {type: object, required: [model, input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens]}
    Cost:
      type: object
      additionalProperties: false
      required: [checkpoint_count, total_input_tokens, total_output_tokens, total_cost_usd, breakdown, unpriced_models, spending, stale]
      properties:
        <<: *marks
        pipeline_id: *label
        issue_number: *number
        pr_number: *number
        checkpoint_count: *count
        total_input_tokens: *count
        total_output_tokens: *count
        total_cache_read_tokens: *count
        total_cache_creation_tokens: *count
        total_cost_usd: {type: number}
        failed_cost_usd: {type: number}
        expired_cost_usd: {type: number}
        cache_hit_rate: {type: number}
        by: *texts
        breakdown:
          type: array
          items: {type: object, required: [input_tokens, output_tokens, cost_usd, checkpoint_count]}
        unpriced_models: *texts
        prices_date: *text
        approximate: {type: boolean}
        cut: {type: boolean}
        spending:
          type: object
          description: Tokens by model, for a client to price itself.
          required: [by, groups, by_status, checkpoint_count, matched_count, more, warnings]
          properties:
            groups: {$ref: "#/components/schemas/Groups"}
            by_status: {$ref: "#/components/schemas/Groups"}
