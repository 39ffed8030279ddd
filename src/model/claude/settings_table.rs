//! Every key of `settings.json`, at every depth, as Claude Code 2.1.358 accepts it.
//!
//! A wrong value makes the client ignore the whole file, unless its row is marked `lenient`. To
//! follow a new client, add the keys that the type `Settings` of the npm package
//! `@anthropic-ai/claude-agent-sdk` has gained, and run the test
//! `real_client_agrees_with_the_settings_table`.

use super::hook::{EVENTS, GUARD_EVENTS};
use super::schema::Schema::{
    Any, Costs, Either, Flag, List, Map, Named, Null, Number, OneOf, Tagged, Text, Url,
};
use super::schema::{Kinds, Loss, Object, Range, Schema};

pub(crate) const MODES: &[&str] =
    &["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

type Names = &'static [&'static str];
type Keys = &'static [(Schema, Names)];

/// The client ignores a wrong value here, and still reads the rest of the file.
pub(super) const fn lenient(schema: &'static Schema) -> Schema {
    Costs(Loss::Value, schema)
}

pub(super) const fn object(keys: Keys) -> Schema {
    requiring(&[], keys)
}

pub(super) const fn requiring(required: Names, keys: Keys) -> Schema {
    Schema::Object(Object { required, keys })
}

/// One kind of a [`Tagged`] object.
const fn kind(name: &'static str, required: Names, keys: Keys) -> (&'static str, Object) {
    (name, Object { required, keys })
}

pub(super) const TEXTS: Schema = List(&Text);
pub(super) const TEXT_OR_TEXTS: Schema = Either(&[Text, TEXTS]);
const OPTIONS: Schema = Map(&Either(&[Text, NUMBER, Flag, TEXTS]));
pub(super) const NUMBER: Schema = Number(Range::ANY);
const POSITIVE: Schema = Number(Range { above: Some(0), ..Range::ANY });
const COUNT: Schema = Number(Range { above: Some(0), ..Range::WHOLE });
const DISABLE: Schema = OneOf(&["disable"]);
const EFFORT: Schema = OneOf(&["low", "medium", "high", "xhigh"]);
const MAX_EFFORT: Schema = OneOf(&["low", "medium", "high", "xhigh", "max"]);

#[rustfmt::skip]
pub(crate) const SETTINGS: Object = Object { required: &[], keys: &[
    (HOOKS, &["hooks"]),
    (Schema::Object(PERMISSIONS), &["permissions"]),
    (Schema::Object(SANDBOX), &["sandbox"]),
    (Text, &[
        "$schema", "advisorModel", "agent", "apiKeyHelper", "attributionProject",
        "autoMemoryDirectory", "awsAuthRefresh", "awsCredentialExport", "claudeMd",
        "customHeadersHelper", "downloadsMirrorUrl", "gcpAuthRefresh", "language", "minimumVersion",
        "model", "otelHeadersHelper", "outputStyle", "plansDirectory", "pluginTrustMessage",
        "prUrlTemplate", "processWrapper", "proxyAuthHelper", "requiredMaximumVersion",
        "requiredMinimumVersion", "timeFormat", "timeZone",
    ]),
    (Flag, &[
        "agentPushNotifEnabled", "allowAllClaudeAiMcps", "allowClaudeInChromeWithManagedMcp",
        "allowNestedModelAccessUnderForceLogin", "alwaysThinkingEnabled", "autoCompactEnabled",
        "autoDreamEnabled", "autoMemoryEnabled", "autoScrollEnabled", "bashEditDiffEnabled",
        "disableAllHooks", "disableReplyCheck", "emojiCompletionEnabled", "fastMode",
        "forceRemoteSettingsRefresh", "idleCompaction", "includeCoAuthoredBy",
        "includeGitInstructions", "inputNeededNotifEnabled", "precomputeCompactionEnabled",
        "prefersReducedMotion", "promptSuggestionEnabled", "respectGitignore",
        "respondToBashCommands", "showClearContextOnPlanAccept", "showMessageTimestamps",
        "showThinkingSummaries", "showTurnDuration", "spinnerTipsEnabled", "switchModelsOnFlag",
        "syntaxHighlightingDisabled", "terminalProgressBarEnabled", "terminalTitleFromRename",
        "todoFeatureEnabled", "verbose", "voiceEnabled", "wheelScrollAccelerationEnabled",
        "workflowKeywordTriggerEnabled", "wslInheritsWindowsSettings",
    ]),
    (Either(&[Flag, Null]), &[
        "allowManagedHooksOnly", "allowManagedMcpServersOnly", "allowManagedPermissionRulesOnly",
        "autoContinueAtUsageLimit", "autoUploadSessions", "channelsEnabled", "disableAgentView",
        "disableArtifact", "disableBundledSkills", "disableClaudeAiConnectors",
        "disableCommandPluginSources", "disableRemoteControl", "disableSideloadFlags",
        "disableSkillShellExecution", "disableWindowsBashCommandSplit", "disableWorkflows",
        "enableAllProjectMcpServers", "enableArtifact", "enableWorkflows", "enforceAvailableModels",
        "fastModePerSessionOptIn", "fileCheckpointingEnabled", "isolatePeerMachines",
        "remoteControlAtStartup", "skipAutoPermissionPrompt", "skipDangerousModePermissionPrompt",
        "skipWebFetchPreflight", "syncClaudeAiPlugins", "syncClaudeAiSkills",
        "useAutoModeDuringPlan",
    ]),
    (TEXTS, &[
        "allowedHttpHookUrls", "availableModels", "claudeMdExcludes", "companyAnnouncements",
        "fallbackModel", "httpHookAllowedEnvVars", "pluginSuggestionMarketplaces",
    ]),
    (TEXT_OR_TEXTS, &["disabledMcpjsonServers", "enabledMcpjsonServers", "forceLoginOrgUUID"]),

    (COUNT, &["cleanupPeriodDays", "skillListingMaxDescChars"]),
    (Number(Range { min: Some(0), ..Range::WHOLE }), &["desktopSessionCleanupPeriodDays"]),
    (Number(Range { min: Some(0), max: Some(1), ..Range::ANY }), &["feedbackSurveyRate"]),
    (Number(Range { above: Some(0), max: Some(1), ..Range::ANY }), &["skillListingBudgetFraction"]),

    (OneOf(&["latest", "stable", "rc"]), &["autoUpdatesChannel"]),
    (OneOf(&["transient", "ask"]), &["daemonColdStart"]),
    (OneOf(&["bash", "powershell"]), &["defaultShell"]),
    (OneOf(&["chat", "transcript"]), &["defaultView"]),
    (OneOf(&["first-wins", "merge"]), &["managedSourcesBehavior", "parentSettingsBehavior"]),
    (OneOf(&["default", "fullscreen"]), &["tui"]),
    (OneOf(&["unrestricted", "small", "medium", "large"]), &["workflowSizeGuideline"]),
    (Either(&[DISABLE, Null]), &["disableAutoMode", "disableDeepLinkRegistration"]),
    (Either(&[OneOf(&["notify", "quiet", "off"]), Null]), &["feedbackDrafts"]),

    // The client turns any value into text.
    (Map(&Any), &["env"]),
    (Map(&Text), &["modelOverrides"]),
    (Map(&OneOf(&["on", "name-only", "user-invocable-only", "off"])), &["skillOverrides"]),
    (Map(&Either(&[Flag, TEXTS])), &["enabledPlugins"]),
    (Map(&object(&[(Map(&OPTIONS), &["mcpServers"]), (OPTIONS, &["options"])])), &["pluginConfigs"]),
    (Either(&[Flag, object(&[(Text, &["commit", "pr"]), (Flag, &["sessionUrl"])])]), &["attribution"]),
    (object(&[
        (TEXTS, &["allow", "environment", "hard_deny", "soft_deny"]),
        (Flag, &["classifyAllShell"]),
    ]), &["autoMode"]),
    (COMMAND, &["fileSuggestion"]),
    (object(&[(Text, &["defaultEnvironmentId"])]), &["remote"]),
    (requiring(&["mode", "verbs"], &[
        (OneOf(&["append", "replace"]), &["mode"]),
        (TEXTS, &["verbs"]),
    ]), &["spinnerVerbs"]),
    (requiring(&["type", "command"], &[
        (OneOf(&["command"]), &["type"]),
        (Text, &["command"]),
        (NUMBER, &["padding"]),
        (Flag, &["hideVimModeIndicator"]),
        (lenient(&NUMBER), &["refreshInterval"]),
    ]), &["statusLine"]),
    (object(&[(Flag, &["autoSubmit", "enabled"]), (OneOf(&["hold", "tap"]), &["mode"])]), &["voice"]),
    (object(&[
        (TEXTS, &["sparsePaths", "symlinkDirectories"]),
        (OneOf(&["fresh", "head"]), &["baseRef"]),
        (lenient(&OneOf(&["worktree", "none"])), &["bgIsolation"]),
        (lenient(&Text), &["location"]),
    ]), &["worktree"]),
    (List(&requiring(&["marketplace", "plugin"], &[
        (Text, &["marketplace", "plugin"]),
    ])), &["allowedChannelPlugins"]),
    (List(&requiring(&["id", "name", "sshHost"], &[
        (Text, &["id", "name", "sshHost", "sshIdentityFile", "startDirectory"]),
        (Number(Range::WHOLE), &["sshPort"]),
    ])), &["sshConfigs"]),
    (Either(&[List(&MARKETPLACE_SOURCE), Null]), &["allowedMarketplaces", "strictKnownMarketplaces"]),
    (Either(&[List(&sources(SOURCES)), Null]), &["blockedMarketplaces"]),

    (lenient(&Flag), &["ultracode"]),
    (lenient(&Text), &["desktopMcpServersListScope", "forceLoginGatewayUrl", "theme"]),
    (lenient(&TEXTS), &["appendPlugins", "deniedModels", "gatewayInternalNetworks", "prependPlugins"]),
    (lenient(&NUMBER), &["autoCompactWindow", "bashOutputMaxChars", "maxProseWidth", "taskOutputMaxChars"]),
    (lenient(&EFFORT), &["effortLevel", "lockedEffortLevel"]),
    (lenient(&MAX_EFFORT), &["maxEffortLevel"]),
    (lenient(&OneOf(&["60s", "5m", "10m", "never"])), &["askUserQuestionTimeout", "dialogExpiry"]),
    (lenient(&OneOf(&["prefix", "exact"])), &["availableModelsMatch"]),
    (lenient(&OneOf(&["accept", "hold", "refuse"])), &["crossSessionInbound"]),
    (lenient(&OneOf(&["normal", "vim"])), &["editorMode"]),
    (lenient(&OneOf(&["claudeai", "console", "gateway"])), &["forceLoginMethod"]),
    (lenient(&OneOf(&["classic", "readline"])), &["keybindingFlavor"]),
    (lenient(&OneOf(&["5m", "1h"])), &["promptCacheTtl", "subagentPromptCacheTtl"]),
    (lenient(&OneOf(&["auto", "tmux", "iterm2", "in-process"])), &["teammateMode"]),
    (lenient(&OneOf(&["default", "verbose", "focus"])), &["viewMode"]),
    (lenient(&OneOf(&[
        "auto", "iterm2", "terminal_bell", "iterm2_with_bell", "kitty", "ghostty",
        "notifications_disabled",
    ])), &["preferredNotifChannel"]),
    (lenient(&List(&OneOf(&[
        "anthropic", "customEndpoint", "bedrock", "vertex", "foundry", "anthropicAws", "mantle",
        "gateway",
    ]))), &["allowedProviders"]),
    (lenient(&Either(&[
        Flag, List(&OneOf(&["skills", "agents", "hooks", "mcp"])),
    ])), &["strictPluginOnlyCustomization"]),
    (lenient(&List(&Any)), &["sshHostCommands"]),
    (lenient(&Map(&Any)), &["inferenceIdpOidc", "vimInsertModeRemaps"]),
    (lenient(&Map(&Map(&Any))), &["managedMcpServers"]),
    (lenient(&Map(&Text)), &["pluginRedirects"]),
    (lenient(&COMMAND), &["subagentStatusLine"]),
    (lenient(&object(&[(Text, &["default"])])), &["attributionProjectPolicy"]),
    (lenient(&requiring(&["path"], &[
        (Text, &["path"]),
        (NUMBER, &["refreshIntervalMs", "timeoutMs"]),
    ])), &["policyHelper"]),
    (lenient(&object(&[
        (Flag, &["enabled"]),
        (Text, &["checker", "color", "language"]),
    ])), &["spellcheck"]),
    (lenient(&object(&[
        (Flag, &["excludeDefault"]),
        (Text, &["label", "tipsFile"]),
        (List(&Either(&[Text, Map(&Any)])), &["tips"]),
    ])), &["spinnerTipsOverride"]),
    (lenient(&List(&requiring(&["type"], &[
        (Text, &["label", "pattern", "type", "url"]),
    ]))), &["footerLinksRegexes"]),
    (lenient(&List(&object(&[
        (Text, &["serverName", "serverUrl"]),
        (TEXTS, &["serverCommand"]),
    ]))), &["allowedMcpServers", "deniedMcpServers"]),
    (lenient(&Map(&requiring(&["source"], &[
        (MARKETPLACE_SOURCE, &["source"]),
        (Text, &["installLocation"]),
        (Flag, &["autoUpdate"]),
        (Map(&TEXTS), &["pluginDigests"]),
    ]))), &["additionalMarketplaces", "extraKnownMarketplaces"]),
    (lenient(&requiring(&["options"], &[
        (List(&requiring(&["model"], &[
            (Text, &["behavesAs", "description", "label", "model"]),
        ])), &["options"]),
        (Flag, &["replaceBuiltInOptions"]),
    ])), &["modelPicker"]),
    (lenient(&Map(&object(&[
        (EFFORT, &["effortLevel"]),
        (MAX_EFFORT, &["maxEffortLevel"]),
        (Either(&[NUMBER, OneOf(&["auto"])]), &["autoCompactWindow"]),
    ]))), &["modelSettings"]),
    (lenient(&object(&[
        (Number(Range { above: Some(0), max: Some(10), ..Range::ANY }), &["multiplier"]),
        (Map(&requiring(&["input", "output", "cacheRead"], &[
            (NUMBER, &["cacheRead", "cacheWrite", "cacheWrite1h", "cacheWrite5m", "input", "output"]),
            (object(&[(NUMBER, &[
                "abovePromptTokens", "cacheRead", "cacheWrite1h", "cacheWrite5m", "input", "output",
            ])]), &["longPrompt"]),
        ])), &["overrides"]),
    ])), &["modelPricing"]),
]};

const COMMAND: Schema =
    requiring(&["type", "command"], &[(OneOf(&["command"]), &["type"]), (Text, &["command"])]);

#[rustfmt::skip]
pub(crate) const PERMISSIONS: Object = Object { required: &[], keys: &[
    // The client drops a malformed rule by itself, which `PermissionRule` describes.
    (List(&Any), &["allow", "ask", "deny"]),
    (OneOf(MODES), &["defaultMode"]),
    (DISABLE, &["disableAutoMode", "disableBypassPermissionsMode"]),
    (TEXTS, &["additionalDirectories"]),
    (Flag, &[
        "blockReadsOutsideWorkingDirectories", "blockWritesOutsideWorkingDirectories",
        "denyInsteadOfPrompting", "webFetchAllowRulesSkipAsk",
    ]),
    (lenient(&TEXTS), &["blockReadsExemptPaths", "workingDirectoriesAsGiven", "workingDirectoriesExclude"]),
]};

/// The client refuses to run with a hook that it has read only in part, if that hook could stop a
/// tool. It drops any other malformed hook by itself.
pub(crate) const HOOKS: Schema = Costs(Loss::Entry, &Either(&[Schema::Object(HOOK_EVENTS), Null]));

#[rustfmt::skip]
pub(crate) const HOOK_EVENTS: Object = Object { required: &[], keys: &[
    (Costs(Loss::File, &GROUPS), GUARD_EVENTS),
    (GROUPS, EVENTS.split_at(GUARD_EVENTS.len()).1),
]};

const GROUPS: Schema = Named("HookGroups", &Either(&[List(&Schema::Object(GROUP)), Null]));

#[rustfmt::skip]
pub(crate) const GROUP: Object = Object { required: &["hooks"], keys: &[
    (Text, &["matcher"]),
    (List(&Tagged(Kinds { tag: "type", kinds: HANDLERS, unknown: None })), &["hooks"]),
]};

const ON_FAILURE: (Schema, Names) = (OneOf(&["continue", "block"]), &["onFailure"]);
const TIMEOUT: (Schema, Names) = (POSITIVE, &["timeout"]);

#[rustfmt::skip]
pub(crate) const HANDLERS: &[(&str, Object)] = &[
    kind("command", &["command"], &[
        (Text, &["type", "command", "if", "statusMessage", "rewakeMessage", "rewakeSummary"]),
        (TEXTS, &["args"]),
        (Flag, &["async", "asyncRewake", "once"]),
        (OneOf(&["bash", "powershell"]), &["shell"]),
        ON_FAILURE, TIMEOUT,
    ]),
    kind("prompt", &["prompt"], &[
        (Text, &["type", "prompt", "if", "model", "statusMessage"]),
        (Flag, &["continueOnBlock", "once"]),
        TIMEOUT,
    ]),
    kind("agent", &["prompt"], &[
        (Text, &["type", "prompt", "if", "model", "statusMessage"]),
        (Flag, &["once"]),
        TIMEOUT,
    ]),
    kind("http", &["url"], &[
        (Text, &["type", "if", "statusMessage"]),
        (Url, &["url"]),
        (Map(&Text), &["headers"]),
        (TEXTS, &["allowedEnvVars"]),
        (Flag, &["once"]),
        ON_FAILURE, TIMEOUT,
    ]),
    kind("mcp_tool", &["server", "tool"], &[
        (Text, &["type", "server", "tool", "if", "statusMessage"]),
        (Map(&Any), &["input"]),
        (Flag, &["once"]),
        (lenient(&ON_FAILURE.0), ON_FAILURE.1),
        TIMEOUT,
    ]),
];

/// An unknown kind of source costs the whole file, even where other faults cost one marketplace.
const fn sources(kinds: &'static [(&'static str, Object)]) -> Schema {
    Tagged(Kinds { tag: "source", kinds, unknown: Some(Loss::File) })
}

const MARKETPLACE_SOURCE: Schema = Named("MarketplaceSource", &sources(SOURCES.split_at(1).1));

#[rustfmt::skip]
const SOURCES: &[(&str, Object)] = &[
    // This one can only be blocked.
    kind("pluginDirectory", &[], &[(Text, &["source"])]),
    kind("github", &["repo"], &[
        (Text, &["source", "repo", "path", "ref"]), (TEXTS, &["sparsePaths"]), (Flag, &["skipLfs"]),
    ]),
    kind("git", &["url"], &[
        (Text, &["source", "url", "path", "ref"]), (TEXTS, &["sparsePaths"]), (Flag, &["skipLfs"]),
    ]),
    kind("url", &["url"], &[
        (Text, &["source", "headersHelper"]), (Url, &["url"]), (Map(&Text), &["headers"]),
    ]),
    kind("npm", &["package"], &[(Text, &["source", "package", "version"]), (Url, &["registry"])]),
    kind("file", &["path"], &[(Text, &["source", "path"])]),
    kind("directory", &["path"], &[(Text, &["source", "path"])]),
    kind("skills-dir", &[], &[(Text, &["source"])]),
    kind("hostPattern", &["hostPattern"], &[(Text, &["source", "hostPattern"])]),
    kind("pathPattern", &["pathPattern"], &[(Text, &["source", "pathPattern"])]),
    kind("settings", &["name", "plugins"], &[
        (Text, &["source", "name"]),
        (requiring(&["name"], &[(Text, &["email", "name", "url"])]), &["owner"]),
        // These are entries of a marketplace's manifest, which has a model of its own.
        (List(&Map(&Any)), &["plugins"]),
    ]),
];

#[rustfmt::skip]
pub(crate) const SANDBOX: Object = Object { required: &[], keys: &[
    (Flag, &[
        "allowAppleEvents", "allowManagedExcludedCommandsOnly", "allowNestedUserNamespaces",
        "allowNewRepositories", "allowUnsandboxedCommands", "autoAllowBashIfSandboxed",
        "enableWeakerNestedSandbox", "enableWeakerNetworkIsolation", "enabled", "failIfUnavailable",
    ]),
    (TEXTS, &["excludedCommands"]),
    (Map(&TEXTS), &["ignoreViolations"]),
    (lenient(&Text), &["bwrapPath", "socatPath"]),
    (lenient(&OneOf(&["all", "network"])), &["limits"]),
    (requiring(&["command"], &[(Text, &["command"]), (TEXTS, &["args"])]), &["ripgrep"]),
    (object(&[
        (TEXTS, &["allowMachLookup", "allowUnixSockets", "allowedDomains", "deniedDomains", "trustGitOverSsh"]),
        (Flag, &["allowAllUnixSockets", "allowLocalBinding", "allowManagedDomainsOnly", "strictAllowlist"]),
        (NUMBER, &["httpProxyPort", "socksProxyPort"]),
        (List(&Number(Range { min: Some(1), max: Some(65535), ..Range::WHOLE })), &["allowLocalPorts"]),
        (object(&[
            (Text, &["caCertPath", "caKeyPath"]),
            (TEXTS, &["excludeDomains", "extraCaCertPaths"]),
            (Flag, &["onlyWhereNeeded"]),
        ]), &["tlsTerminate"]),
        (lenient(&OneOf(&["commands", "everything"])), &["covers"]),
        (lenient(&List(&Either(&[Text, requiring(&["domain"], &[
            (TEXT_OR_TEXTS, &["domain", "path"]),
            (OneOf(&["read"]), &["access"]),
            (Text, &["when"]),
        ])]))), &["allow"]),
        (lenient(&List(&Either(&[Text, requiring(&["domain"], &[
            (TEXT_OR_TEXTS, &["domain", "path", "yesCovers"]),
            (OneOf(&["write"]), &["access"]),
            (OneOf(&["request", "session"]), &["yesLasts"]),
            (Text, &["reason", "when"]),
            (List(&Either(&[Text, object(&[
                (TEXT_OR_TEXTS, &["domain", "path"]), (Text, &["when"]), (TEXTS, &["mutations"]),
            ])])), &["unless"]),
        ])]))), &["ask", "deny"]),
    ]), &["network"]),
    (object(&[
        (TEXTS, &["allowRead", "allowWrite", "denyRead", "denyWrite"]),
        (Flag, &["allowManagedReadPathsOnly", "disabled"]),
        (lenient(&List(&Either(&[Text, requiring(&["path"], &[
            (TEXT_OR_TEXTS, &["path"]),
            (OneOf(&["write"]), &["access"]),
            (OneOf(&["session"]), &["yesLasts"]),
            (Text, &["reason"]),
        ])]))), &["allow", "ask"]),
        (List(&Either(&[Text, requiring(&["path"], &[
            (TEXT_OR_TEXTS, &["path"]),
            (lenient(&OneOf(&["write"])), &["access"]),
        ])])), &["deny"]),
    ]), &["filesystem"]),
    (object(&[
        (OneOf(&["standard", "none"]), &["preset"]),
        (Flag, &["allowPlaintextInject"]),
        (List(&requiring(&["path", "mode"], &[
            (Text, &["path", "extract"]), (Flag, &["maskDuplicates"]),
            MASK_MODE, MASK_LISTS, NO_MATCH, DECODE,
        ])), &["files"]),
        (List(&requiring(&["name", "mode"], &[
            (Text, &["name", "extract"]), MASK_MODE, MASK_LISTS, NO_MATCH, DECODE,
        ])), &["envVars"]),
        (List(&requiring(&["accessKeyIdVar", "secretAccessKeyVar"], &[
            (Text, &["accessKeyIdVar", "secretAccessKeyVar", "sessionTokenVar"]),
        ])), &["awsPairs"]),
        (object(&[(OneOf(&["deny", "passthrough"]), &["presigned", "sigv4a", "streaming"])]), &["sigv4"]),
    ]), &["credentials"]),
]};

const MASK_MODE: (Schema, Names) = (OneOf(&["mask", "deny"]), &["mode"]);
const MASK_LISTS: (Schema, Names) = (TEXTS, &["injectHosts", "maskClaims"]);
const NO_MATCH: (Schema, Names) = (OneOf(&["warn", "deny", "error"]), &["onExtractNoMatch"]);
const DECODE: (Schema, Names) = (OneOf(&["jwt"]), &["decode"]);
