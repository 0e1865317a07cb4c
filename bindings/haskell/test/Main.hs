import Control.Concurrent
import Control.Exception
import Control.Monad
import Cyanea
import qualified Data.ByteString.Char8 as Bytes
import GHC.Stack (HasCallStack)
import System.Mem (performGC)
import System.Posix (getProcessID, sigINT, signalProcess)
import System.Timeout (timeout)

logical :: String
logical =
  "(set-logic LIA) (synth-fun f ((x Int) (y Int)) Int ((I Int)) ((I Int (x y (+ x y)))))\
  \(declare-var a Int) (declare-var b Int) (constraint (=> (and (> a 0) (> b 0)) (> (f a b) a)))"

-- | No one knows whether 114 is a sum of three cubes.
solveEndless :: Selector -> Maybe Cancel -> IO Response
solveEndless selector cancel = do
  query <- parseQuery "(set-logic NIA) (synth-fun a () Int) (synth-fun b () Int) (synth-fun c () Int)\
                      \(constraint (= (+ (* a a a) (* b b b) (* c c c)) 114))"
  solve selector query defaultBudget cancel

gives :: (HasCallStack, Eq a, Show a) => IO a -> a -> IO ()
action `gives` expected = action >>= \found ->
  unless (found == expected) (error (show found ++ " /= " ++ show expected))

infix 1 `gives`

failure :: IO a -> IO (Maybe (ErrorKind, Int))
failure action = either (\e -> Just (errorKind e, errorLine e)) (const Nothing) <$> try action

theLibraryDrives :: Selector -> IO ()
theLibraryDrives selector = do
  script <- newScript
  feedScript script (Bytes.pack (logical ++ "(check-synth)")) >> finishScript script
  Just query <- nextQuery script >>= traverse (queryText >=> parseQuery)
  void <$> nextQuery script `gives` Nothing
  response <- solve selector query defaultBudget Nothing
  pure (outcome response, responseFunctions response) `gives` (Solved, [("f", "(+ x y)")])
  verify selector query (responseText response) Nothing Nothing `gives` Valid
  Refuted _ point <- verify selector query "(define-fun f ((x Int) (y Int)) Int x)" Nothing Nothing
  pure (map fst point) `gives` ["a", "b"]
  narrow <- parseQuery (logical ++ "(constraint (= (f 1 1) 9))")
  reason <$> solve selector narrow defaultBudget Nothing `gives` NothingInGrammar
  failure (parseQuery "; \955\n(nonsense)") `gives` Just (Malformed, 2)

theHostDrives :: Selector -> IO ()
theHostDrives other = do
  selector <- newSelector [("solvers", "bottom-up")] []
  steps <- parseQuery logical >>= \query -> plan selector query defaultBudget
  response <- runStep (last steps) Nothing
  report (last steps) (outcome response) (responseSeconds response) (responseCost response)
  (,) (outcome response) <$> historyLength selector `gives` (Solved, 1)
  chooser <- newSelector [] ["mine"]
  step : _ <- featureQuery [1, 2] >>= \query -> plan chooser query (Budget (Just 5) (Just 9))
  pure (stepSolver step, stepSeconds step <= 5, stepCost step <= 9) `gives` ("mine", True, True)
  reportReward step Solved 1 0 0.5
  failure (report step Solved 1 0) `gives` Just (Misuse, 0)
  state <- saveState chooser
  (loadState other state >> mergeState other state >> historyLength other) `gives` 1

-- | The winner could not run if the losers blocked the runtime, or the selector.
aRaceCancelsItsLosers :: Selector -> IO ()
aRaceCancelsItsLosers selector = do
  cancel <- newCancel
  ended <- newEmptyMVar
  replicateM_ 2 $ forkIO (solveEndless selector (Just cancel) >>= putMVar ended . outcome)
  threadDelay 100000 >> performGC
  query <- parseQuery logical
  outcome <$> solve selector query defaultBudget Nothing `gives` Solved
  requestCancel cancel
  replicateM 2 (takeMVar ended) `gives` [Cancelled, Cancelled]

-- | A solve that ran to its own limit would be remembered.
exceptionsCancel :: Selector -> IO ()
exceptionsCancel selector = do
  timeout 100000 (solveEndless selector Nothing) `gives` Nothing
  _ <- forkIO (threadDelay 100000 >> getProcessID >>= signalProcess sigINT)
  try (solveEndless selector Nothing) `gives` Left UserInterrupt
  historyLength selector `gives` 0

main :: IO ()
main = mapM_ (newSelector [] [] >>=) [theLibraryDrives, theHostDrives, aRaceCancelsItsLosers, exceptionsCancel]
