apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: platform
  name: platform
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: team-one
  name: team-one
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: team-two
  name: team-two
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: fleet
  namespace: platform
spec:
  interval: 1h0m0s
  ref:
    branch: main
  secretRef:
    name: forge
  timeout: 1m0s
  url: https://forge.invalid/org/fleet.git
status:
  observedGeneration: -1
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImagePolicy
metadata:
  name: base
  namespace: platform
spec:
  digestReflectionPolicy: Never
  imageRepositoryRef:
    name: base
  policy:
    semver:
      range: '*'
status:
  latestRef:
    digest: sha256:1111111111111111111111111111111111111111111111111111111111111111
    name: registry.example.com/base
    tag: 1.1.0
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImagePolicy
metadata:
  name: web
  namespace: team-one
spec:
  digestReflectionPolicy: Never
  imageRepositoryRef:
    name: web
  policy:
    semver:
      range: '*'
status:
  latestRef:
    name: registry.example.com/web
    tag: 1.1.0
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImagePolicy
metadata:
  name: api
  namespace: team-two
spec:
  digestReflectionPolicy: Never
  imageRepositoryRef:
    name: api
  policy:
    semver:
      range: '*'
status:
  latestRef:
    name: registry.example.com/api
    tag: 1.1.0
---
apiVersion: image.toolkit.fluxcd.io/v1alpha2
kind: ImageAutomationGrant
metadata:
  name: fleet
  namespace: team-one
spec:
  commitAuthor:
    email: one@example.com
    name: Team One
  from:
  - namespace: platform
  to:
  - kind: ImagePolicy
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:51Z"
    message: used by platform/rebuilt, platform/review
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  consumerCount: 2
  consumers:
  - name: rebuilt
    namespace: platform
  - name: review
    namespace: platform
  observedGeneration: 1
  policies:
  - automation: platform/rebuilt
    branch: rebuilt
    image: registry.example.com/web:1.1.0
    name: web
    since: "2026-12-25T20:42:52Z"
    state: Proposed
  - automation: platform/review
    branch: review/team-one
    image: registry.example.com/web:1.1.0
    name: web
    number: 2
    since: "2026-12-25T20:42:56Z"
    state: Proposed
    url: https://forge.invalid/org/fleet/pull/2
  policyCounts:
    blocked: 0
    declined: 0
    total: 2
    waiting: 2
---
apiVersion: image.toolkit.fluxcd.io/v1alpha2
kind: ImageAutomationGrant
metadata:
  name: fleet
  namespace: team-two
spec:
  from:
  - namespace: platform
  to:
  - kind: ImagePolicy
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:51Z"
    message: used by platform/rebuilt, platform/review
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  consumerCount: 2
  consumers:
  - name: rebuilt
    namespace: platform
  - name: review
    namespace: platform
  observedGeneration: 1
  policies:
  - automation: platform/rebuilt
    branch: rebuilt
    image: registry.example.com/api:1.1.0
    name: api
    since: "2026-12-25T20:42:52Z"
    state: Proposed
  - automation: platform/review
    branch: review/team-two
    image: registry.example.com/api:1.1.0
    message: a person closed the pull request; reopen it, or release another image
    name: api
    number: 3
    since: "2026-12-25T20:42:56Z"
    state: Declined
    url: https://forge.invalid/org/fleet/pull/3
  policyCounts:
    blocked: 0
    declined: 1
    total: 2
    waiting: 1
---
apiVersion: image.toolkit.fluxcd.io/v1alpha2
kind: ImageAutomationGrant
metadata:
  name: fleet
  namespace: platform
spec:
  from:
  - namespace: team-one
  to:
  - branches:
    - borrowed
    kind: GitRepository
    name: fleet
    paths:
    - borrowed
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:51Z"
    message: used by team-one/borrowed
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  consumerCount: 1
  consumers:
  - name: borrowed
    namespace: team-one
  observedGeneration: 1
  policyCounts:
    blocked: 0
    declined: 0
    total: 0
    waiting: 0
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: 4w4cjvjxs952
  finalizers:
  - finalizers.fluxcd.io
  name: direct
  namespace: platform
spec:
  git:
    commit:
      author:
        email: bot@example.com
        name: Bot
      messageTemplate: |-
        Release by {{ .AutomationObject.Namespace }}/{{ .AutomationObject.Name }} to {{ .Values.cluster }}

        {{ range .Changed.Changes }}- {{ .Setter }} from {{ .OldValue }} to {{ .NewValue }}
        {{ end }}{{ range $o, $_ := .Changed.Objects }}- {{ $o.APIVersion }} {{ $o.Kind }} {{ $o.Namespace }} {{ $o.Name }}
        {{ end }}{{ range .Updated.Images }}- {{ .String }} {{ .Name }} {{ .Registry }} {{ .Repository }} {{ .Identifier }} {{ .Policy.Name }}
        {{ end }}{{ range .Updated.Files }}- {{ len .Objects }} objects
        {{ end }}- {{ len .Changed.FileChanges }} {{ len .Updated.Objects }} {{ len .Changed.ImageResult.Images }}

        {{ .Trailers -}}
      messageTemplateValues:
        cluster: prod
  interval: 1h0m0s
  sourceRef:
    kind: GitRepository
    name: fleet
  update:
    include:
    - '**/Dockerfile'
    path: direct
    strategy: Setters
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: repository up-to-date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: 2 problems, the first PolicyUnavailable at direct/problem.yaml:1 (see
      status.problems); 1 policy in use
    observedGeneration: 1
    reason: MarkerProblems
    status: "False"
    type: MarkersResolved
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: the controller can read all that the automation needs
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Authorized
  lastAutomationRunTime: "2026-12-25T20:42:56Z"
  lastHandledReconcileAt: 4w4cjvjxs952
  lastPushCommit: 29e2d81a0d44c319c1ff901f2b3fd0c5be1921b8
  lastPushTime: "2026-12-25T20:42:52Z"
  observedGeneration: 1
  observedPolicies:
    base:
      digest: sha256:1111111111111111111111111111111111111111111111111111111111111111
      name: registry.example.com/base
      tag: 1.1.0
  observedSourceRevision: main@sha1:29e2d81a0d44c319c1ff901f2b3fd0c5be1921b8
  problems:
  - file: direct/problem.yaml
    line: 1
    marker: platform:missing
    message: 'the policy does not exist, or this automation may not use it: check
      the name, that the namespace is selected, that an ImageAutomationGrant there
      covers it, and that the reader account, if any, can get it'
    reason: PolicyUnavailable
  - file: direct/problem.yaml
    line: 2
    marker: base
    message: the marker does not name a policy; write NAMESPACE:NAME, both valid Kubernetes
      names
    reason: MalformedMarker
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: 2xmcbljfzq4d
  finalizers:
  - finalizers.fluxcd.io
  name: appended
  namespace: platform
spec:
  git:
    commit:
      author:
        email: bot@example.com
        name: Bot
    push:
      branch: appended
      refspec: refs/heads/appended:refs/heads/mirror
  interval: 1h0m0s
  sourceRef:
    kind: GitRepository
    name: fleet
  update:
    path: appended
    strategy: Setters
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: repository up-to-date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: no problems; 1 policy in use
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: MarkersResolved
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: the controller can read all that the automation needs
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Authorized
  lastAutomationRunTime: "2026-12-25T20:42:56Z"
  lastHandledReconcileAt: 2xmcbljfzq4d
  lastPushCommit: 3b9fd127030f0af9ea5249b833ea8d515b4ce059
  lastPushTime: "2026-12-25T20:42:52Z"
  observedGeneration: 1
  observedPolicies:
    base:
      digest: sha256:1111111111111111111111111111111111111111111111111111111111111111
      name: registry.example.com/base
      tag: 1.1.0
  observedSourceRevision: main@sha1:29e2d81a0d44c319c1ff901f2b3fd0c5be1921b8
  pendingPolicies:
  - branch: appended
    image: registry.example.com/base:1.1.0@sha256:1111111111111111111111111111111111111111111111111111111111111111
    name: base
    since: "2026-12-25T20:42:52Z"
    state: Proposed
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: t67pp6g4fxxv
  finalizers:
  - finalizers.fluxcd.io
  name: rebuilt
  namespace: platform
spec:
  git:
    commit:
      author:
        email: bot@example.com
        name: Bot
      groupBy: Policy
    push:
      branch: rebuilt
      strategy: Rebuild
  interval: 1h0m0s
  policyNamespaceSelector: {}
  sourceRef:
    kind: GitRepository
    name: fleet
  update:
    path: rebuilt
    strategy: Setters
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: repository up-to-date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: no problems; 2 policies in use
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: MarkersResolved
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: the controller can read all that the automation needs
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Authorized
  lastAutomationRunTime: "2026-12-25T20:42:56Z"
  lastHandledReconcileAt: t67pp6g4fxxv
  lastPushCommit: ecc5b62b069a30978bb9e9a54a036f375c100f3f
  lastPushTime: "2026-12-25T20:42:52Z"
  observedGeneration: 1
  observedPolicies:
    team-one/web:
      name: registry.example.com/web
      tag: 1.1.0
    team-two/api:
      name: registry.example.com/api
      tag: 1.1.0
  observedSourceRevision: main@sha1:29e2d81a0d44c319c1ff901f2b3fd0c5be1921b8
  pendingPolicies:
  - branch: rebuilt
    image: registry.example.com/web:1.1.0
    name: team-one/web
    since: "2026-12-25T20:42:52Z"
    state: Proposed
  - branch: rebuilt
    image: registry.example.com/api:1.1.0
    name: team-two/api
    since: "2026-12-25T20:42:52Z"
    state: Proposed
  rebuiltBranches:
  - rebuilt
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: x4b9xphtvhhp
  finalizers:
  - finalizers.fluxcd.io
  name: review
  namespace: platform
spec:
  git:
    commit:
      author:
        email: bot@example.com
        name: Bot
      authorFrom: Grant
      groupBy: Namespace
    push:
      branch: review/{namespace}
      pullRequest:
        labels:
        - images
        provider: github
  interval: 1h0m0s
  policyNamespaceSelector: {}
  sourceRef:
    kind: GitRepository
    name: fleet
  update:
    path: review
    strategy: Setters
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:56Z"
    message: repository up-to-date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:42:56Z"
    message: no problems; 2 policies in use
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: MarkersResolved
  - lastTransitionTime: "2026-12-25T20:42:56Z"
    message: the controller can read all that the automation needs
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Authorized
  lastAutomationRunTime: "2026-12-25T20:42:56Z"
  lastHandledReconcileAt: x4b9xphtvhhp
  lastPushCommit: f1db80ce047d90c05c63845599dbf0ff0a0ee0f1
  lastPushTime: "2026-12-25T20:42:52Z"
  observedGeneration: 1
  observedPolicies:
    team-one/web:
      name: registry.example.com/web
      tag: 1.1.0
    team-two/api:
      name: registry.example.com/api
      tag: 1.1.0
  observedSourceRevision: main@sha1:29e2d81a0d44c319c1ff901f2b3fd0c5be1921b8
  pendingPolicies:
  - branch: review/team-one
    image: registry.example.com/web:1.1.0
    name: team-one/web
    number: 2
    since: "2026-12-25T20:42:56Z"
    state: Proposed
    url: https://forge.invalid/org/fleet/pull/2
  - branch: review/team-two
    image: registry.example.com/api:1.1.0
    message: a person closed the pull request; reopen it, or release another image
    name: team-two/api
    number: 3
    since: "2026-12-25T20:42:56Z"
    state: Declined
    url: https://forge.invalid/org/fleet/pull/3
  pullRequests:
  - branch: review/team-one
    change: 1a79e3a561b32b201c061c4245117003668e65a8ff33fcdaefd3b171e1ffed9d
    digest: b111048ee17578d2c33b15e9926a4692
    number: 2
    state: Open
    url: https://forge.invalid/org/fleet/pull/2
  - branch: review/team-two
    change: 66f2abd1912af0bb84f6c039166787fc53072f90d61eb841ec218e512b43cf5e
    digest: f02cd20b036f8beefcc6e8a13f16103f
    number: 3
    state: Closed
    url: https://forge.invalid/org/fleet/pull/3
  rebuiltBranches:
  - review/{namespace}
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: 4blbf62xf876
  finalizers:
  - finalizers.fluxcd.io
  name: merging
  namespace: platform
spec:
  git:
    commit:
      author:
        email: bot@example.com
        name: Bot
    push:
      branch: merging
      pullRequest:
        autoMerge:
          method: Squash
          upTo: Any
        draft: true
        provider: github
  interval: 1h0m0s
  sourceRef:
    kind: GitRepository
    name: fleet
  update:
    path: merging
    strategy: Setters
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: repository up-to-date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: no problems; 1 policy in use
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: MarkersResolved
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: the controller can read all that the automation needs
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Authorized
  lastAutomationRunTime: "2026-12-25T20:42:56Z"
  lastHandledReconcileAt: 4blbf62xf876
  lastPushCommit: a8b7b8dbd4892aede49c98ccce2d338e7298b563
  lastPushTime: "2026-12-25T20:42:52Z"
  observedGeneration: 1
  observedPolicies:
    base:
      digest: sha256:1111111111111111111111111111111111111111111111111111111111111111
      name: registry.example.com/base
      tag: 1.1.0
  observedSourceRevision: main@sha1:29e2d81a0d44c319c1ff901f2b3fd0c5be1921b8
  pendingPolicies:
  - branch: merging
    image: registry.example.com/base:1.1.0@sha256:1111111111111111111111111111111111111111111111111111111111111111
    message: the automation merges the request once it is no longer a draft
    name: base
    number: 1
    since: "2026-12-25T20:42:52Z"
    state: Proposed
    url: https://forge.invalid/org/fleet/pull/1
  pullRequests:
  - autoMerge: Draft
    branch: merging
    change: fdfad8e79a44f3856ad8ac6a6423afc9dae3d2fe09988cf68f68bcc369afd872
    digest: 01ef55c51346812d372d7b456e90a13a
    number: 1
    state: Open
    url: https://forge.invalid/org/fleet/pull/1
  rebuiltBranches:
  - merging
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: f8bzpn9j968x
  finalizers:
  - finalizers.fluxcd.io
  name: frozen
  namespace: platform
spec:
  git:
    commit:
      author:
        email: bot@example.com
        name: Bot
  interval: 1h0m0s
  release:
    freezes:
    - reason: For the record
      until: "2200-01-01T00:00:00Z"
  sourceRef:
    kind: GitRepository
    name: fleet
  update:
    path: frozen
    strategy: Setters
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: repository up-to-date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: no problems; 1 policy in use
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: MarkersResolved
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: the controller can read all that the automation needs
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Authorized
  held:
  - image: registry.example.com/base:1.1.0@sha256:1111111111111111111111111111111111111111111111111111111111111111
    message: For the record
    policy: base
    reason: Frozen
    toLift: remove the entry from spec.release.freezes of the automation, or commit
      or merge the change yourself
    until: "2200-01-01T00:00:00Z"
  lastAutomationRunTime: "2026-12-25T20:42:56Z"
  lastHandledReconcileAt: f8bzpn9j968x
  observedGeneration: 1
  observedPolicies:
    base:
      digest: sha256:1111111111111111111111111111111111111111111111111111111111111111
      name: registry.example.com/base
      tag: 1.1.0
  observedSourceRevision: main@sha1:29e2d81a0d44c319c1ff901f2b3fd0c5be1921b8
  pendingPolicies:
  - image: registry.example.com/base:1.1.0@sha256:1111111111111111111111111111111111111111111111111111111111111111
    message: For the record; remove the entry from spec.release.freezes of the automation,
      or commit or merge the change yourself
    name: base
    reason: Frozen
    since: "2026-12-25T20:42:52Z"
    state: Held
    until: "2200-01-01T00:00:00Z"
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: t85lpjr9xmrf
  finalizers:
  - finalizers.fluxcd.io
  name: borrowed
  namespace: team-one
spec:
  git:
    commit:
      author:
        email: bot@example.com
        name: Bot
    push:
      branch: borrowed
  interval: 1h0m0s
  sourceRef:
    kind: GitRepository
    name: fleet
    namespace: platform
  update:
    path: borrowed
    strategy: Setters
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: repository up-to-date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: no problems; 1 policy in use
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: MarkersResolved
  - lastTransitionTime: "2026-12-25T20:42:52Z"
    message: the controller can read all that the automation needs
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Authorized
  lastAutomationRunTime: "2026-12-25T20:42:57Z"
  lastHandledReconcileAt: t85lpjr9xmrf
  lastPushCommit: a39c47fc3b593cc3cdad6f8f0092b0386f79c94a
  lastPushTime: "2026-12-25T20:42:52Z"
  observedGeneration: 1
  observedPolicies:
    web:
      name: registry.example.com/web
      tag: 1.1.0
  observedSourceRevision: main@sha1:29e2d81a0d44c319c1ff901f2b3fd0c5be1921b8
  pendingPolicies:
  - branch: borrowed
    image: registry.example.com/web:1.1.0
    name: web
    since: "2026-12-25T20:42:52Z"
    state: Proposed
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: hvbpplf7kp6c
  finalizers:
  - finalizers.fluxcd.io
  name: denied
  namespace: team-two
spec:
  git:
    commit:
      author:
        email: bot@example.com
        name: Bot
  interval: 1h0m0s
  sourceRef:
    kind: GitRepository
    name: fleet
    namespace: platform
  update:
    path: denied
    strategy: Setters
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:42:51Z"
    message: |
      GitRepository 'platform/fleet' does not exist, is not shared with this automation, or cannot be read by its reader account; ask its owner for this grant:
      apiVersion: image.toolkit.fluxcd.io/v1alpha2
      kind: ImageAutomationGrant
      metadata:
        name: team-two.denied
        namespace: platform
      spec:
        from:
        - name: denied
          namespace: team-two
        to:
        - kind: GitRepository
          name: fleet
          paths:
          - denied
    observedGeneration: 1
    reason: AccessDenied
    status: "True"
    type: Stalled
  - lastTransitionTime: "2026-12-25T20:42:51Z"
    message: |
      GitRepository 'platform/fleet' does not exist, is not shared with this automation, or cannot be read by its reader account; ask its owner for this grant:
      apiVersion: image.toolkit.fluxcd.io/v1alpha2
      kind: ImageAutomationGrant
      metadata:
        name: team-two.denied
        namespace: platform
      spec:
        from:
        - name: denied
          namespace: team-two
        to:
        - kind: GitRepository
          name: fleet
          paths:
          - denied
    observedGeneration: 1
    reason: AccessDenied
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:42:51Z"
    message: the controller can read all that the automation needs
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Authorized
  lastAutomationRunTime: "2026-12-25T20:42:57Z"
  lastHandledReconcileAt: hvbpplf7kp6c
  observedGeneration: 1
