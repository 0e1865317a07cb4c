-- | The cost of calls from Haskell, in microseconds: @cyanea-bench PROBLEM@. The library's benchmark runs it.
module Main (main) where

import Control.Monad (replicateM_)
import Cyanea
import GHC.Clock (getMonotonicTime)
import System.Environment (getArgs)
import Text.Printf (printf)

time :: String -> Int -> IO a -> IO ()
time name rounds work = do
  start <- getMonotonicTime
  replicateM_ rounds work
  end <- getMonotonicTime
  printf "%s\t%f\n" name ((end - start) * 1e6 / fromIntegral rounds)

main :: IO ()
main = do
  [path] <- getArgs
  problem <- readFile path
  selector <- newSelector [] []
  query <- parseQuery problem
  cancel <- newCancel
  time "call" 1000000 (isCancelRequested cancel)
  time "read" 1000 (parseQuery problem)
  time "solve" 200 $ do
    Solved <- outcome <$> solve selector query defaultBudget Nothing
    pure ()
