//! The `default` policy, on made-up solvers whose times are known.

use cyanea::select::{
    self, Arm, Budgets, Features, History, Observation, Outcome, Policy, Record, Request, Reward, Settings, Step,
};

const LIMIT: f64 = 100.0;
const COST_LIMIT: f64 = 100_000.0;
const NEVER: Observation = answers(f64::INFINITY);

/// What a solver would do with unlimited budgets.
const fn answers(seconds: f64) -> Observation {
    Observation { outcome: Outcome::Solved, seconds, cost: 0.4, reward: None }
}

fn hosts(names: &[&str]) -> Vec<Arm> {
    names.iter().copied().map(Arm::host).collect()
}

#[derive(Default)]
struct Host {
    settings: Settings,
    history: History,
    arms: Vec<Arm>,
}

impl Host {
    fn new(arms: Vec<Arm>) -> Host {
        Host { arms, ..Host::default() }
    }

    fn record(&self, features: &[f64]) -> Record {
        Record::new(self.history.next_stamp(0, 0), Features::new(features).unwrap(), LIMIT, COST_LIMIT)
    }

    fn plan(&self, record: &Record) -> Vec<Step> {
        select::plan(&self.settings, &self.history, &Request::whole(&self.arms, record)).unwrap()
    }

    /// Runs one plan and reports its steps. Gives the arm that answered, the PAR-2 and the cost.
    fn query(&mut self, features: &[f64], truth: &[Observation]) -> (Option<usize>, f64, f64) {
        let mut record = self.record(features);
        let (mut winner, mut seconds, mut cost) = (None, 0.0, 0.0);
        for step in self.plan(&record) {
            let (arm, whole) = (&self.arms[step.arm], truth[step.arm]);
            let given = record.run_of(&arm.name).filter(|_| arm.resumes).map_or(0.0, |run| f64::from(run.seconds));
            let mut seen = Observation { seconds: (whole.seconds - given).max(0.0), ..whole };
            if seen.seconds > step.seconds {
                seen = Observation::new(Outcome::OutOfTime, step.seconds, whole.cost.min(step.cost));
            } else if seen.cost > step.cost {
                seen = Observation::new(Outcome::OutOfCost, seen.seconds, step.cost);
            }
            record.observe(arm, seen).unwrap();
            (seconds, cost) = (seconds + seen.seconds, cost + seen.cost);
            if seen.outcome.is_answer() {
                winner = Some(step.arm);
                break;
            }
        }
        self.history.insert(&record).unwrap();
        (winner, if winner.is_some() { seconds } else { 2.0 * LIMIT }, cost)
    }

    /// The mean PAR-2 of some queries that are all alike.
    fn repeat(&mut self, count: usize, truth: &[Observation]) -> f64 {
        (0..count).map(|_| self.query(&[1.0], truth).1).sum::<f64>() / count as f64
    }

    /// Teaches, with no plan, what one arm did.
    fn teach(&mut self, arm: usize, observation: Observation) {
        let mut record = self.record(&[1.0]);
        record.observe(&self.arms[arm], observation).unwrap();
        self.history.insert(&record).unwrap();
    }

    fn seconds_of(&self, arm: usize) -> f64 {
        self.plan(&self.record(&[1.0])).iter().filter(|step| step.arm == arm).map(|step| step.seconds).sum()
    }
}

#[test]
fn timeouts_and_giving_up_count_against_a_solver() {
    for failure in [Observation::new(Outcome::OutOfTime, LIMIT, 0.4), Observation::new(Outcome::GaveUp, 0.01, 0.4)] {
        let mut host = Host::new(hosts(&["fails", "untried"]));
        (0..10).for_each(|_| host.teach(0, failure));
        let record = host.record(&[1.0]);
        let evidence = select::evidence(&host.settings, &host.history, &Request::whole(&host.arms, &record)).unwrap();
        assert!(evidence[0].score < evidence[1].score / 3.0, "{failure:?}: {evidence:?}");
        assert_eq!(host.plan(&record)[0].arm, 1);
    }
}

#[test]
fn a_short_timeout_says_little_of_a_long_run() {
    let mut host = Host::new(hosts(&["cut-short", "hopeless"]));
    for _ in 0..10 {
        host.teach(0, Observation::new(Outcome::OutOfTime, 0.1, 0.4));
        host.teach(1, Observation::new(Outcome::OutOfTime, LIMIT, 0.4));
    }
    assert!(host.seconds_of(0) > 0.7 * LIMIT, "{}", host.seconds_of(0));
}

#[test]
fn a_cancel_teaches_nothing() {
    let mut host = Host::new(hosts(&["a", "b"]));
    host.teach(0, Observation::new(Outcome::Cancelled, 50.0, 0.4));
    assert!(host.history.is_empty());
}

#[test]
fn a_small_feature_counts_as_much_as_a_huge_one() {
    let (mut host, mut random) = (Host::new(hosts(&["a", "b"])), fastrand::Rng::with_seed(1));
    let mut late = 0.0;
    for index in 0..200 {
        let kind = random.usize(..2);
        let mut truth = [NEVER; 2];
        truth[kind] = answers(5.0);
        let (_, par2, _) = host.query(&[1e9 * random.f64(), 1e-4 * kind as f64], &truth);
        late += if index < 100 { 0.0 } else { par2 / 100.0 };
    }
    assert!(late < 6.0, "{late}");
}

#[test]
fn a_solver_that_needs_most_of_the_limit_gets_it() {
    let mut host = Host::new(hosts(&["a", "b", "c"]));
    host.repeat(30, &[NEVER, answers(70.0), NEVER]);
    let late = host.repeat(20, &[NEVER, answers(70.0), NEVER]);
    assert!(late < 80.0, "{late}");
}

#[test]
fn a_new_and_faster_solver_takes_over() {
    for old in [0.002, 0.5, 5.0, 30.0] {
        let mut host = Host::new(hosts(&["old", "bad"]));
        host.repeat(300, &[answers(old), NEVER]);
        host.arms.push(Arm::host("new"));
        let truth = [answers(old), NEVER, answers(old / 3.0)];
        host.repeat(30, &truth);
        let late = host.repeat(20, &truth);
        assert!(late < 0.5 * old, "{old}: {late}");
    }
}

#[test]
fn it_follows_a_stream_that_changes_though_its_features_do_not() {
    for noise in [0.0, 1.0] {
        let (mut host, mut random) = (Host::new(hosts(&["a", "b", "c"])), fastrand::Rng::with_seed(2));
        let mut stream = |count: usize, truth: &[Observation]| {
            let par2 = (0..count).map(|_| host.query(&[(); 4].map(|()| noise * random.f64()), truth).1);
            par2.sum::<f64>() / count as f64
        };
        stream(600, &[answers(1.0), NEVER, NEVER]);
        let during = stream(60, &[NEVER, NEVER, answers(1.0)]);
        let after = stream(20, &[NEVER, NEVER, answers(1.0)]);
        assert!(during < 10.0 && after < 2.0, "{noise}: {during}, {after}");
    }
}

#[test]
fn each_reward_has_its_own_favourite() {
    let truth = [Observation { cost: 20_000.0, ..answers(1.0) }, answers(10.0)];
    for (reward, favourite) in [(Reward::Time, 0), (Reward::Cost, 1)] {
        let mut host = Host::new(hosts(&["fast-and-dear", "slow-and-free"]));
        host.settings.reward = reward;
        host.repeat(40, &truth);
        let (winner, _, cost) = host.query(&[1.0], &truth);
        assert_eq!(winner, Some(favourite), "{reward}");
        assert!(reward == Reward::Time || cost < 10.0, "{cost}");
    }
}

#[test]
fn the_cost_reward_prefers_the_cheaper_of_two_models() {
    let truth = [Observation { cost: 9000.0, ..answers(4.0) }, Observation { cost: 900.0, ..answers(8.0) }];
    let mut host = Host::new(vec![Arm::prompt("m-p1"), Arm::prompt("m-p2")]);
    host.settings.reward = Reward::Cost;
    host.repeat(30, &truth);
    assert_eq!(host.query(&[1.0], &truth), (Some(1), 8.0, 900.0));
}

#[test]
fn the_hosts_own_reward_outweighs_speed() {
    let rewarded = |seconds, reward| Observation { reward: Some(reward), ..answers(seconds) };
    let truth = [rewarded(0.01, 2.0), rewarded(1.0, 9.0)];
    let mut host = Host::new(hosts(&["quick", "good"]));
    host.repeat(20, &truth);
    let good = (0..200).filter(|_| host.query(&[1.0], &truth).0 == Some(1)).count();
    assert!(good > 190, "{good}");
}

#[test]
fn tokens_are_spent_only_when_the_free_solvers_are_unlikely_to_do() {
    let mut host = Host::new(vec![Arm::prompt("m-p1"), Arm::prompt("m-p2"), Arm::native("a"), Arm::native("b")]);
    let model = Observation { cost: 3000.0, ..answers(3.0) };
    for _ in 0..30 {
        assert_eq!(host.query(&[0.0], &[model, model, NEVER, answers(1.0)]).0, Some(3));
        assert!(matches!(host.query(&[9.0], &[NEVER, model, NEVER, NEVER]).0, Some(1)));
    }
    let (_, seconds, cost) = host.query(&[9.0], &[NEVER, model, NEVER, NEVER]);
    assert!(seconds < 8.0 && cost < 3100.0, "{seconds} s, {cost}");
}

#[test]
fn a_slow_but_sure_free_solver_goes_ahead_of_a_fast_model() {
    let mut host = Host::new(vec![Arm::prompt("m-p1"), Arm::native("free")]);
    let truth = [Observation { cost: 3000.0, ..answers(3.0) }, answers(20.0)];
    (0..20).for_each(|index| host.teach(index % 2, truth[index % 2]));
    assert_eq!(host.query(&[1.0], &truth).0, Some(1));
}

#[test]
fn a_specialist_goes_ahead_of_generalists() {
    let mut host = Host::new(["general-1", "general-2", "general-3", "special"].map(Arm::native).to_vec());
    let truth = [answers(2.0), NEVER, answers(0.3), answers(0.002)];
    let first = host.repeat(1, &truth);
    host.repeat(5, &truth);
    let late = host.repeat(50, &truth);
    assert!(first < 0.025 && late < 0.0025, "{first}, {late}");
}

#[test]
fn a_child_is_not_started_for_a_moment_or_ahead_of_a_quick_native_solver() {
    let mut host = Host::new(vec![Arm { is_child: true, ..Arm::native("child") }, Arm::native("a"), Arm::native("b")]);
    let steps = host.plan(&host.record(&[1.0]));
    assert!(steps.iter().find(|step| step.arm == 0).unwrap().seconds >= 0.01);
    assert!(host.repeat(1, &[NEVER, NEVER, answers(0.003)]) < 0.01);
}

#[test]
fn a_favourite_does_not_take_the_budget_before_the_others_have_had_a_turn() {
    let mut host = Host::new(["favourite", "b", "c"].map(Arm::native).to_vec());
    host.repeat(100, &[answers(60.0), NEVER, NEVER]);
    let (winner, seconds, _) = host.query(&[1.0], &[answers(60.0), NEVER, answers(0.2)]);
    assert!(winner == Some(2) && seconds < 35.0, "{seconds}");
}

/// Random histories, arms and budgets, with extreme values among them, planned again until nothing can go on.
#[test]
fn a_good_solver_is_not_cut_off_for_ever_at_the_same_point() {
    let mut host = Host::new(["sure", "cut-off"].map(|name| Arm { resumes: true, ..Arm::host(name) }).to_vec());
    for _ in 0..40 {
        let (mut near, cut_off) = (host.record(&[1.0]), Observation::new(Outcome::OutOfTime, 5.0, 0.4));
        near.observe(&host.arms[1], cut_off).unwrap();
        near.observe(&host.arms[0], answers(30.0)).unwrap();
        host.history.insert(&near).unwrap();
        let mut far = host.record(&[1000.0]);
        far.observe(&host.arms[1], answers(4.0)).unwrap();
        host.history.insert(&far).unwrap();
    }
    assert_eq!(host.query(&[1.0], &[NEVER, answers(10.0)]).0, Some(1));
}

#[test]
fn every_plan_keeps_to_its_request() {
    let mut random = fastrand::Rng::with_seed(3);
    let amounts = [0.0, 1e-300, 1e-9, 1e-3, 0.3, 1.0, 10.0, 777.7, 1e5, 1e12, f64::MAX];
    for round in 0..150 {
        let kinds = [Arm::native, Arm::child, Arm::host, Arm::prompt];
        let arms = (0..random.usize(..10)).map(|index| kinds[random.usize(..4)](&format!("m-p{index}")));
        let mut host = Host::new(arms.collect());
        host.settings.policy = Policy::ALL[round % 5 % 3 * usize::from(round % 5 < 3)];
        host.settings.budgets = *random.choice(Budgets::ALL).unwrap();
        host.settings.reward = *random.choice(Reward::ALL).unwrap();
        for _ in 0..30 {
            let [a, b, seconds, cost] = [(); 4].map(|()| random.choice(amounts).unwrap());
            let features = Features::new(&[a, -b]).unwrap();
            let mut record = Record::new(host.history.next_stamp(0, 0), features, seconds, cost);
            let (mut seconds, mut cost) = (seconds, cost);
            for _ in 0..4 {
                let request = Request { arms: &host.arms, record: &record, seconds, cost };
                let steps = select::plan(&host.settings, &host.history, &request).unwrap();
                check(&host, &request, &steps);
                let Some(step) = random.choice(&steps) else { break };
                let mut seen = Observation::new(random.choice(Outcome::ALL).unwrap(), step.seconds, step.cost);
                seen.reward = random.choice(amounts).filter(|_| round % 4 == 0);
                record.observe(&host.arms[step.arm], seen).unwrap();
                (seconds, cost) = (seconds - step.seconds, cost - step.cost);
            }
            host.history.insert(&record).unwrap();
        }
    }
}

fn check(host: &Host, request: &Request, steps: &[Step]) {
    let context = || format!("{:?}\n{request:?}\n{steps:?}", host.settings);
    assert!(steps.iter().all(|step| step.seconds > 0.0 && step.cost >= 0.0), "{}", context());
    assert!(steps.iter().map(|step| step.seconds).sum::<f64>() <= request.seconds, "{}", context());
    assert!(steps.iter().map(|step| step.cost).sum::<f64>() <= request.cost, "{}", context());
    let is_finished = |arm: &Arm| request.record.run_of(&arm.name).is_some_and(|run| run.outcome.is_final());
    assert!(steps.iter().all(|step| !is_finished(&host.arms[step.arm])), "{}", context());
    let can_go_on = |arm: &Arm| arm.resumes && arm.spending == select::Spending::Free && !is_finished(arm);
    let has_time = request.seconds > 1e-4 * request.record.time_limit().max(1e-6);
    assert!(!steps.is_empty() || !has_time || !host.arms.iter().any(can_go_on), "{}", context());
    let reloaded = History::from_bytes(&host.history.to_bytes()).unwrap();
    assert_eq!(select::plan(&host.settings, &reloaded, request).unwrap(), steps, "{}", context());
}

#[test]
fn a_fresh_start_is_always_longer_than_the_last() {
    let host = Host::new(hosts(&["a", "b", "c"]));
    let mut record = host.record(&[1.0]);
    record.observe(&host.arms[0], Observation::new(Outcome::OutOfTime, 5.0, 0.4)).unwrap();
    let (steps, mut reach) = (host.plan(&record), [5.0, 0.0, 0.0]);
    assert!(steps.len() > 3);
    for step in steps {
        assert!(step.seconds > reach[step.arm], "{step:?}");
        reach[step.arm] = step.seconds;
    }
}

#[test]
fn a_bad_report_changes_nothing() {
    let mut host = Host::new(hosts(&["a"]));
    host.teach(0, answers(1.0));
    let (mut record, before) = (host.record(&[1.0]), host.history.clone());
    for bad in [f64::NAN, -1.0, f64::INFINITY] {
        let good = answers(1.0);
        for seen in [answers(bad), Observation { cost: bad, ..good }, Observation { reward: Some(bad), ..good }] {
            assert!(record.observe(&host.arms[0], seen).is_err());
        }
    }
    assert!(record.runs().is_empty() && Features::new(&[f64::NAN]).is_err());
    let mut longer = host.record(&[1.0, 2.0]);
    longer.observe(&host.arms[0], answers(1.0)).unwrap();
    assert!(select::plan(&host.settings, &host.history, &Request::whole(&host.arms, &longer)).is_err());
    assert!(host.history.insert(&longer).is_err() && host.history == before);
}
