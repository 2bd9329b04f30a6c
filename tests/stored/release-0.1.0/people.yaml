{design: {kind: file, path: people.csv}, replications: 2, estimators: [oracle]}
