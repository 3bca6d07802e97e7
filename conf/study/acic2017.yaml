description: "Methods for predictive markers on the ACIC 2017 design, whose effect modifiers others fixed"
title: "ACIC 2017: finding the effect modifiers"
figure: leaderboard
fdr: 0.1
replications: 40

# The authors cross two effects, two noises, two strengths of confounding and four kinds of error. For all 32,
# sweep scenario.effect, scenario.noise_ratio, scenario.confounding and scenario.errors over scenarios=acic2017.
scenarios:
  - {scenario: acic2017, label: Large effect}
  - {scenario: acic2017, name: small_effect, label: Small effect, effect: 0.3333}
  - {scenario: acic2017, name: noisy, label: Much noise, noise_ratio: 1.25}
  - {scenario: acic2017, name: confounded_strongly, label: Strong confounding, confounding: strong}
  - {scenario: acic2017, name: heteroscedastic, label: Uneven noise, errors: heteroscedastic}
  - {scenario: acic2017, name: nonadditive, label: Not additive, errors: nonadditive}

methods: [knockoff_consensus, knockoff_predictive]
