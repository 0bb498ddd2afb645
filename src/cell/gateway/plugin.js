// OpenComb's plugin for OpenClaw: the company's rules, the employee's spending, and their way back from a spent quota.
// It sends nothing anywhere, and keeps no word of a conversation.

import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

import { updateAuthProfileStoreWithLock } from "openclaw/plugin-sdk/provider-auth";

const LEDGER_FORMAT = 1;
const KEPT_DAYS = 30;
// What providers charge to write their cache, as a multiple of the price of input.
const CACHE_WRITE = 1.25;

export default {
  id: "opencomb",
  register(api) {
    const settings = api.pluginConfig;
    const ledger = join(homedir(), settings.ledger);

    // In the system prompt, which is built for each turn and never compacted.
    api.on("before_prompt_build", () => {
      const rules = readIfThere(settings.rules)?.trim();
      return rules ? { appendSystemContext: `# Company rules\n\nThese bind you in every conversation.\n\n${rules}` } : {};
    });
    api.on("llm_output", ({ usage }) => usage && charge(ledger, usage, settings.price));
    api.on("before_dispatch", () => endQuotaWait(settings.profile));
    api.on("before_agent_reply", () => {
      const text = refusal(readDays(ledger).find(({ day }) => day === today()), settings);
      if (text) return { handled: true, reply: { text } };
    });
  },
};

function readIfThere(file) {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
  }
}

function today() {
  const now = new Date();
  return new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

function readDays(ledger) {
  try {
    return [...JSON.parse(readFileSync(ledger, "utf8")).days];
  } catch {
    return [];
  }
}

function charge(ledger, { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 }, price) {
  const [days, day] = [readDays(ledger), today()];
  const spent = days.find((known) => known.day === day) ?? { day, input_tokens: 0, output_tokens: 0, unpriced_tokens: 0 };
  spent.input_tokens += input + cacheRead + cacheWrite;
  spent.output_tokens += output;
  if (price) {
    const cost = (input + cacheWrite * CACHE_WRITE) * price.input + cacheRead * price.cached + output * price.output;
    spent.cost_usd = (spent.cost_usd ?? 0) + cost / 1e6;
  } else {
    spent.unpriced_tokens += input + cacheRead + cacheWrite + output;
  }
  const kept = [spent, ...days.filter((known) => known !== spent)].slice(0, KEPT_DAYS);
  writeFileSync(`${ledger}.draft`, JSON.stringify({ format: LEDGER_FORMAT, days: kept }));
  renameSync(`${ledger}.draft`, ledger);
}

function refusal(spent, { dailyTokens, dailyDollars }) {
  const usedUp = (budget) => `Today's budget of ${budget} is used up. It starts again at midnight, or the operatrice can raise it.`;
  if (spent && dailyTokens && spent.input_tokens + spent.output_tokens >= dailyTokens) {
    return usedUp(`${dailyTokens.toLocaleString("en-US").replaceAll(",", " ")} tokens`);
  }
  if (spent && dailyDollars && spent.cost_usd >= dailyDollars) return usedUp(`$${dailyDollars.toFixed(2)}`);
}

// After a refusal over quota or billing, OpenClaw sets the credential aside for minutes or days, and turns to the next.
// A Cell has no next, so each new message tries again. A credential that was refused as such stays aside.
async function endQuotaWait(profile) {
  const updater = (store) => {
    const stats = store.usageStats?.[profile];
    const isWaiting = stats && (stats.disabledUntil || stats.cooldownUntil || stats.blockedUntil);
    const isRefused = [stats?.disabledReason, stats?.cooldownReason].some((reason) => /^auth|expired/.test(reason));
    if (!isWaiting || isRefused) return false;
    store.usageStats[profile] = { lastUsed: stats.lastUsed };
    return true;
  };
  // OpenClaw uses the shared store or the agent's own, depending on what first made its state.
  await updateAuthProfileStoreWithLock({ updater });
  await updateAuthProfileStoreWithLock({ agentDir: join(homedir(), ".openclaw/agents/main/agent"), updater });
}
