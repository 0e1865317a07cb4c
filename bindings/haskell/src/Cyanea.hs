-- | Answers program synthesis (SyGuS) queries, and learns which solver to try and for how long.
--
-- Handles are finalised, and threads may share them. Failures throw 'Error'. @cyanea.h@ has the details of each call.
--
-- Link with @-threaded@. Then 'solve', 'verify' and 'runStep' block only the thread that calls them, and an
-- asynchronous exception, such as that of Ctrl-C or 'System.Timeout.timeout', cancels the work and is passed on.
module Cyanea
  ( -- * Queries
    Query, parseQuery, featureQuery, queryText
  , Script, newScript, feedScript, finishScript, nextQuery
    -- * Selectors
  , Selector, newSelector, historyLength, saveState, loadState, mergeState
    -- * The library drives
  , Budget (..), defaultBudget, solve, Response (..), Outcome (..), Reason (..)
  , verify, Verdict (..)
    -- * The host drives
  , Step, stepSolver, stepSeconds, stepCost, plan, runStep, report, reportReward
    -- * Cancelling
  , Cancel, newCancel, requestCancel, isCancelRequested
    -- * The rest
  , Error (..), ErrorKind (..), version
  ) where

import Control.Concurrent (forkIO, newEmptyMVar, putMVar, readMVar)
import Control.Exception
import Control.Monad (forM_, unless, when)
import Data.ByteString (ByteString, packCStringLen)
import Data.ByteString.Unsafe (unsafeUseAsCStringLen)
import Data.Maybe (fromMaybe)
import Foreign
import Foreign.C (CSize, CString)
import qualified GHC.Foreign as Encoded
import System.IO (utf8)

import Cyanea.Foreign

-- The constructors of these three are in the order of cyanea.h.
data ErrorKind = Malformed | Unsupported | Limit | MissingSolver | Misuse | Io | Internal deriving (Eq, Show, Enum)

data Outcome = Solved | Infeasible | GaveUp | OutOfTime | OutOfCost | OutOfMemory | Cancelled deriving (Eq, Show, Enum)

data Reason
  = NoReason
  | NothingInGrammar -- ^ A wider grammar might have a solution.
  | NoFunction -- ^ No function at all meets the constraints.
  | NeedsSmtSolver
  | Outage -- ^ A model could not be asked.
  deriving (Eq, Show, Enum)

-- | The line and column count from 1, and are 0 if the fault does not lie in a text.
data Error = Error {errorKind :: ErrorKind, errorMessage :: String, errorLine :: Int, errorColumn :: Int}
  deriving (Eq, Show)

instance Exception Error where
  displayException = errorMessage

data Response = Response
  { outcome :: Outcome
  , reason :: Reason
  , responseText :: String -- ^ The standard SyGuS response.
  , responseSolver :: String
  , responseDetail :: String
  , responseJson :: String -- ^ The whole response, with each step that was run.
  , responseSeconds :: Double
  , responseCost :: Double
  , responseFunctions :: [(String, String)] -- ^ Each name with its body.
  , responsePath :: [String] -- ^ For an unsafe system, the facts that lead to the bad state.
  }
  deriving (Eq, Show)

data Verdict
  = Valid
  | NotAllowed String -- ^ It lies outside the grammar.
  | Refuted String [(String, String)] -- ^ The cause, and each variable with its value.
  | Unknown String
  deriving (Eq, Show)

-- | 'Nothing' means the selector's default.
data Budget = Budget {budgetSeconds :: Maybe Double, budgetCost :: Maybe Double} deriving (Eq, Show)

defaultBudget :: Budget
defaultBudget = Budget Nothing Nothing

newtype Query = Query (ForeignPtr CQuery)

-- | A text that arrives in pieces, and yields a query at each @check-synth@.
newtype Script = Script (ForeignPtr CScript)

newtype Selector = Selector (ForeignPtr CSelector)

-- | A flag that ends calls early. One flag may serve many calls. An exception that interrupts one of them raises it.
newtype Cancel = Cancel (ForeignPtr CCancel)

-- | One turn of one solver.
data Step = Step
  {stepPlan :: ForeignPtr CPlan, stepIndex :: CSize, stepSolver :: String, stepSeconds :: Double, stepCost :: Double}

version :: IO String
version = text cyanea_version

newCancel :: IO Cancel
newCancel = Cancel <$> own cyanea_cancel_free cyanea_cancel_new

requestCancel :: Cancel -> IO ()
requestCancel (Cancel cancel) = withForeignPtr cancel cyanea_cancel_request

isCancelRequested :: Cancel -> IO Bool
isCancelRequested (Cancel cancel) = toBool <$> withForeignPtr cancel cyanea_cancel_is_requested

-- | One problem, with or without its @check-synth@.
parseQuery :: String -> IO Query
parseQuery problem = withText problem $ \start size ->
  Query <$> own cyanea_query_free (make (cyanea_query_parse start size))

-- | A query for choosing among host solvers.
featureQuery :: [Double] -> IO Query
featureQuery features = withArrayLen features $ \count start ->
  Query <$> own cyanea_query_free (make (cyanea_query_from_features start (fromIntegral count)))

queryText :: Query -> IO String
queryText (Query query) = withForeignPtr query (text . cyanea_query_text)

newScript :: IO Script
newScript = Script <$> own cyanea_script_free cyanea_script_new

-- | The piece may end anywhere, even inside a character.
feedScript :: Script -> ByteString -> IO ()
feedScript (Script script) = passBytes cyanea_script_feed script

finishScript :: Script -> IO ()
finishScript (Script script) = withForeignPtr script (call . cyanea_script_finish)

nextQuery :: Script -> IO (Maybe Query)
nextQuery (Script script) =
  mask_ $ withForeignPtr script (make . cyanea_script_next) >>= maybePeek (fmap Query . newForeignPtr cyanea_query_free)

-- | Takes the options of @cyanea options@, and the names of the solvers that the host runs itself.
newSelector :: [(String, String)] -> [String] -> IO Selector
newSelector options hostSolvers = bracket cyanea_config_new cyanea_config_free $ \config -> do
  forM_ hostSolvers $ \name -> withWord name (call . cyanea_config_add_host_solver config)
  forM_ options $ \(key, value) -> withWord key $ \k -> withWord value (call . cyanea_config_set config k)
  Selector <$> own cyanea_selector_free (make (cyanea_selector_new config))

historyLength :: Selector -> IO Int
historyLength (Selector selector) = fromIntegral <$> withForeignPtr selector cyanea_selector_history_length

saveState :: Selector -> IO ByteString
saveState (Selector selector) = bracket (withForeignPtr selector (make . cyanea_selector_save)) cyanea_bytes_free $
  \bytes -> packCStringLen =<< (,) <$> cyanea_bytes_data bytes <*> (fromIntegral <$> cyanea_bytes_length bytes)

loadState, mergeState :: Selector -> ByteString -> IO ()
loadState (Selector selector) = passBytes cyanea_selector_load selector
mergeState (Selector selector) = passBytes cyanea_selector_merge selector

-- | Plans, runs, verifies and learns.
solve :: Selector -> Query -> Budget -> Maybe Cancel -> IO Response
solve selector query (Budget seconds cost) cancel = interruptibly cancel $ \flag -> withBoth selector query $ \s q ->
  readResponse (cyanea_solve s q (orDefault seconds) (orDefault cost) flag)

-- | Checks the host's own @define-fun@s, within a number of seconds.
verify :: Selector -> Query -> String -> Maybe Double -> Maybe Cancel -> IO Verdict
verify selector query candidate seconds cancel = interruptibly cancel $ \flag -> withBoth selector query $ \s q ->
  withText candidate $ \start size ->
    bracket (make (cyanea_verify s q start size (orDefault seconds) flag)) cyanea_verdict_free readVerdict

-- | The steps to try in order, until one answers.
plan :: Selector -> Query -> Budget -> IO [Step]
plan selector query (Budget seconds cost) = withBoth selector query $ \s q -> do
  owned <- own cyanea_plan_free (make (cyanea_plan_new s q (orDefault seconds) (orDefault cost)))
  withForeignPtr owned $ \p -> each (cyanea_plan_length p) $ \index ->
    Step owned index <$> text (cyanea_plan_solver p index) <*> cyanea_plan_seconds p index <*> cyanea_plan_cost p index

-- | Runs a built-in step and verifies its answer, but learns nothing.
runStep :: Step -> Maybe Cancel -> IO Response
runStep step cancel = interruptibly cancel $ \flag -> withStep step $ \p index ->
  readResponse (cyanea_plan_run p index flag)

-- | Teaches the selector a step's outcome, seconds and cost. A step is reported once at most.
report :: Step -> Outcome -> Double -> Double -> IO ()
report step ending seconds cost = withStep step $ \p index ->
  call (cyanea_plan_report p index (code ending) seconds cost)

-- | 'report', and then the host's own reward in place of the configured one.
reportReward :: Step -> Outcome -> Double -> Double -> Double -> IO ()
reportReward step ending seconds cost reward =
  withStep step $ \p index -> call (cyanea_plan_report_reward p index (code ending) seconds cost reward)

-- | A thread inside C cannot take an exception, so another makes the call while this one waits.
interruptibly :: Maybe Cancel -> (Ptr CCancel -> IO a) -> IO a
interruptibly given work = do
  cancel@(Cancel flag) <- maybe newCancel pure given
  done <- newEmptyMVar
  ended <- mask_ $ do
    _ <- forkIO (try (withForeignPtr flag work) >>= putMVar done)
    readMVar done `onException` (requestCancel cancel >> uninterruptibleMask_ (readMVar done))
  either (\failure -> throwIO (failure :: SomeException)) pure ended

readResponse :: Make CResult -> IO Response
readResponse run = bracket (make run) cyanea_result_free $ \result ->
  Response
    <$> (decode <$> cyanea_result_outcome result)
    <*> (decode <$> cyanea_result_reason result)
    <*> text (cyanea_result_text result)
    <*> text (cyanea_result_solver result)
    <*> text (cyanea_result_detail result)
    <*> text (cyanea_result_json result)
    <*> cyanea_result_seconds result
    <*> cyanea_result_cost result
    <*> pairs result cyanea_result_function_count cyanea_result_function_name cyanea_result_function_body
    <*> each (cyanea_result_path_length result) (text . cyanea_result_path_fact result)

readVerdict :: Ptr CVerdict -> IO Verdict
readVerdict verdict = do
  status <- cyanea_verdict_status verdict
  detail <- text (cyanea_verdict_detail verdict)
  point <- pairs verdict cyanea_verdict_variable_count cyanea_verdict_variable_name cyanea_verdict_variable_value
  pure ([Valid, NotAllowed detail, Refuted detail point, Unknown detail] !! fromIntegral status)

call :: Call -> IO ()
call function = alloca $ \place -> mask_ $ do
  kind <- function place
  unless (kind == 0) $ bracket (peek place) cyanea_error_free $ \failure ->
    throwIO =<< Error (decode (kind - 1))
      <$> text (cyanea_error_message failure)
      <*> (fromIntegral <$> cyanea_error_line failure)
      <*> (fromIntegral <$> cyanea_error_column failure)

make :: Make a -> IO (Ptr a)
make function = alloca $ \out -> call (function out) >> peek out

own :: FinalizerPtr a -> IO (Ptr a) -> IO (ForeignPtr a)
own finaliser create = mask_ (create >>= newForeignPtr finaliser)

withBoth :: Selector -> Query -> (Ptr CSelector -> Ptr CQuery -> IO a) -> IO a
withBoth (Selector selector) (Query query) use = withForeignPtr selector (withForeignPtr query . use)

withStep :: Step -> (Ptr CPlan -> CSize -> IO a) -> IO a
withStep step use = withForeignPtr (stepPlan step) (`use` stepIndex step)

withText :: String -> (CString -> CSize -> IO a) -> IO a
withText string use = Encoded.withCStringLen utf8 string $ \(start, size) -> use start (fromIntegral size)

withWord :: String -> (CString -> IO a) -> IO a
withWord word use = do
  when ('\0' `elem` word) $ throwIO (Error Misuse "a name or an option contains NUL" 0 0)
  Encoded.withCString utf8 word use

passBytes :: (Ptr a -> CString -> CSize -> Call) -> ForeignPtr a -> ByteString -> IO ()
passBytes function owned bytes = withForeignPtr owned $ \pointer ->
  unsafeUseAsCStringLen bytes $ \(start, size) -> call (function pointer start (fromIntegral size))

text :: IO CString -> IO String
text = (>>= Encoded.peekCString utf8)

each :: IO CSize -> (CSize -> IO a) -> IO [a]
each count item = count >>= \total -> mapM item (takeWhile (< total) [0 ..])

pairs :: p -> (p -> IO CSize) -> (p -> CSize -> IO CString) -> (p -> CSize -> IO CString) -> IO [(String, String)]
pairs source count name term = each (count source) $ \index ->
  (,) <$> text (name source index) <*> text (term source index)

orDefault :: Maybe Double -> Double
orDefault = fromMaybe (-1)

code :: Outcome -> Int32
code = fromIntegral . fromEnum

decode :: Enum a => Int32 -> a
decode = toEnum . fromIntegral
